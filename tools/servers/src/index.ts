export { ServerError } from './server-error.ts';
export { type Child, type Command, startChild } from './child.ts';
export { serverFolder, type Servers, startKafka, startMongo, startServers } from './servers.ts';
export { type SecuredServers, startSecuredServers } from './secured-servers.ts';
export { isListening, type Server, startServer } from './server-process.ts';
export { fromCondaForge, fromNpm } from './downloads.ts';
export { freePort } from './free-port.ts';
export { kafkaCommand, kafkaJars } from './kafka.ts';
export { mongoCommand, startMongoProcess } from './mongo.ts';
