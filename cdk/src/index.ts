export * from './liftoff';
