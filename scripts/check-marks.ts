// A field that nobody has thought about would otherwise outlive an erasure, or be taken without a limit.
import {
  type AvroField,
  type AvroFile,
  avroFiles,
  type AvroType,
  innermostShape,
  recordNamed,
  shapeOf,
} from '../schemas/avro-files.js';

const marks = 'personal request limits offered stored operatorOnly hiddenFromDriver sparse unshown';
const attributes = `name type doc default ${marks}`.split(' ');
const requestMarks = ['signed', 'unsigned', 'unquoted'];

class MarkCheck {
  readonly problems: string[] = [];

  constructor(private readonly files: readonly AvroFile[]) {
    for (const { schema } of files) for (const field of schema.fields) this.checkSpelling(schema.name, field);
    for (const name of ['Ride', 'Offer', 'Driver'])
      for (const field of recordNamed(name, files).fields) this.checkPersonal(name, field);
    for (const field of recordNamed('Ride', files).fields) if ('request' in field) this.checkRequest(field);
    for (const field of recordNamed('Offer', files).fields) this.checkOffered(field);
  }

  private need(holds: boolean, path: string, what: string): void {
    if (!holds) this.problems.push(`${path} ${what}.`);
  }

  private checkSpelling(record: string, field: AvroField): void {
    for (const key of Object.keys(field))
      this.need(attributes.includes(key), `${record}.${field.name}`, `has the unknown mark "${key}"`);
  }

  private checkPersonal(record: string, field: AvroField): void {
    const path = `${record}.${field.name}`;
    const { personal } = field;
    const isMarked = personal === false || personal === 'rider' || personal === 'driver';
    this.need(isMarked, path, 'needs "personal": "rider", "driver" or false');
    // An erased driver is removed whole.
    const isBlanked = isMarked && personal !== false && record !== 'Driver';
    this.need(!isBlanked || 'default' in field, path, 'is personal, so it needs a default to be erased to');
    this.need(
      !(field.hiddenFromDriver && field.offered),
      path,
      'is hidden from drivers, so it cannot be offered',
    );
    if (personal === false) this.checkImpersonal(path, field.type);
  }

  /** Erasure takes a field whole or not at all. */
  private checkImpersonal(path: string, type: AvroType): void {
    const shape = innermostShape(type, this.files);
    for (const { name, personal, type: inner } of shape.kind === 'record' ? shape.record.fields : []) {
      this.need(personal === false, `${path}.${name}`, `needs "personal": false, unless ${path} is personal`);
      this.checkImpersonal(`${path}.${name}`, inner);
    }
  }

  private checkRequest(field: AvroField): void {
    const path = `Ride.${field.name}`;
    this.need(
      requestMarks.includes(field.request ?? ''),
      path,
      `needs a "request" of ${requestMarks.join(', ')}`,
    );
    this.checkLimits(path, field, field.type);
    const fitsQuery = field.request === 'unquoted' || this.fitsQuery(field.type);
    this.need(fitsQuery, path, 'does not fit in the query of a quote, so it needs "request": "unquoted"');
  }

  private fitsQuery(type: AvroType, isInList = false): boolean {
    const shape = shapeOf(type, this.files);
    if (shape.kind === 'nullable') return !isInList && this.fitsQuery(shape.of);
    if (shape.kind === 'list') return !isInList && this.fitsQuery(shape.of, true);
    if (shape.kind === 'record') return shape.record.name === 'Point';
    return shape.kind !== 'map' && (!isInList || shape.kind === 'text');
  }

  private checkLimits(path: string, field: AvroField, type: AvroType): void {
    const shape = shapeOf(type, this.files);
    const needLimit = (...names: ('maxLength' | 'maxItems' | 'minimum' | 'maximum')[]): void =>
      names.forEach((name) =>
        this.need(typeof field.limits?.[name] === 'number', path, `needs limits.${name}`),
      );
    if (shape.kind === 'text' && !shape.knownValues) needLimit('maxLength');
    if (shape.kind === 'integer' || shape.kind === 'number') needLimit('minimum', 'maximum');
    if (shape.kind === 'list' || shape.kind === 'map') needLimit('maxItems');
    if ('of' in shape) this.checkLimits(path, field, shape.of);
    for (const inner of shape.kind === 'record' ? shape.record.fields : [])
      this.checkLimits(`${path}.${inner.name}`, inner, inner.type);
  }

  /** History stores an offer without the rider's fields, and shows it with those of its ride. */
  private checkOffered({ name, personal }: AvroField): void {
    const ofRide = recordNamed('Ride', this.files).fields.find((field) => field.name === name);
    const agrees = ofRide?.offered ? ofRide.personal === personal : personal !== 'rider';
    this.need(
      agrees,
      `Offer.${name}`,
      "can be the rider's only as a field of Ride that is so, and is offered",
    );
  }
}

export function markProblems(files: readonly AvroFile[] = avroFiles): string[] {
  return new MarkCheck(files).problems;
}

export function exitOnMarkProblems(): void {
  const problems = markProblems();
  if (problems.length === 0) return;
  console.error(problems.join('\n'));
  process.exit(1);
}
