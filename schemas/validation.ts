import type { Static, TSchema } from 'typebox';
import { clipped, firstFault, fits, type SchemaError } from './faults.js';
import { InputError } from './input-error.js';

function pathOf(pointer: string, ...more: string[]): string {
  const steps = [...pointer.split('/').slice(1), ...more];
  return steps.map((step, at) => (/^\d+$/.test(step) ? `[${step}]` : at > 0 ? `.${step}` : step)).join('');
}

function describe(error: SchemaError): string {
  const path = pathOf(error.instancePath) || 'the top level';
  switch (error.keyword) {
    case 'additionalProperties':
      return `${pathOf(error.instancePath, error.params.additionalProperties[0] ?? '')} is not a known key`;
    case 'boolean':
      return `${path} is not a known key`;
    case 'required':
      return `${pathOf(error.instancePath, error.params.requiredProperties[0] ?? '')} is missing`;
    case 'enum':
      return `${path} must be one of ${error.params.allowedValues.join(', ')}`;
    default:
      return `${path} ${error.message}`;
  }
}

/**
 * Gives the value back typed, or throws an `InputError` that names the key at fault. A refusal costs
 * no more than the largest value that the schema allows, however large this one is.
 */
export function validated<S extends TSchema>(schema: S, value: unknown, subject: string): Static<S> {
  const kept = clipped(schema, value);
  if (kept === value && fits(schema, value)) return value as Static<S>;
  const first = firstFault(schema, kept);
  throw new InputError(`${subject}: ${first ? describe(first) : 'not valid'}.`);
}
