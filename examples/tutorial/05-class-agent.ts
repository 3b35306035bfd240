import { agentClass, Belay } from 'belay';
import { z } from 'zod';

class Cart extends agentClass({ name: 'cart', models: ['auto'], hidden: ['margin'] }) {
  items: string[] = [];
  margin = 0.4;

  role = this.context('You keep a shopping cart.');
  members = this.context(() => this.describe());

  add = this.tool({
    description: 'Puts an item into the cart.',
    input: z.object({ item: z.string() }),
    run: ({ item }) => {
      this.items.push(item);
      return `Added ${item}.`;
    },
  });

  suggest = this.generate({
    instruction: 'Suggest a dish for this meal that uses what is in the cart.',
    input: z.object({ meal: z.string() }),
    output: z.object({ dish: z.string(), missing: z.array(z.string()) }),
  });
}

const belay = new Belay();
const cart = belay.instance(Cart, crypto.randomUUID());
await cart.run('I need oat milk.');
console.log((await cart.state()).items);
console.log((await cart.suggest({ meal: 'breakfast' })).dish);
await belay.close();
