import { Module } from '@nestjs/common';
import { ContractsConsumer } from './contracts.consumer.ts';

@Module({ controllers: [ContractsConsumer] })
export class ContractValidatorModule {}
