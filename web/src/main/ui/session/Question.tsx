// An agent's form, or its request to visit a page.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RequestOpened } from '../../protocol';
import { type Fields, fieldsOf, listOf, textOf, visible } from '../../state/acp';
import { Field } from '../parts';
import { Subject } from './Subject';
import { submitting } from '../hooks';

function choicesOf(schema: Fields): [string, string][] {
  const item = schema.items ? fieldsOf(schema.items) : schema;
  return listOf(item.enum ?? item.oneOf ?? item.anyOf).map((choice) => {
    const value = textOf(choice) || textOf(fieldsOf(choice).const);
    return [value, textOf(fieldsOf(choice).title) || value];
  });
}

const labelOf = (name: string, schema: Fields) => textOf(schema.description) || textOf(schema.title) || name;

/** A form that has been answered: each field with its choices, and what was chosen. */
export function Answers({ request, values }: { request: RequestOpened; values: Fields }) {
  const fields = Object.entries(fieldsOf(fieldsOf(fieldsOf(request.params).requestedSchema).properties));
  return (
    <div class="folded faint small">
      {fields.map(([name, schema]) => {
        const choices = choicesOf(fieldsOf(schema));
        const given = [values[name] ?? []].flat().map((value) => textOf(value) || JSON.stringify(value));
        const titles = new Map(choices);
        return (
          <p key={name}>
            {visible(labelOf(name, fieldsOf(schema)))}
            {choices.length > 0 && ` (${visible([...titles.values()].join(' / '))})`}{' '}
            <strong>{visible(given.map((value) => titles.get(value) ?? value).join(', '))}</strong>
          </p>
        );
      })}
    </div>
  );
}

function Input({ name, schema, required }: { name: string; schema: Fields; required: boolean }) {
  const label = labelOf(name, schema);
  const choices = choicesOf(schema);
  const initial = typeof schema.default === 'number' ? String(schema.default) : textOf(schema.default);
  if (schema.type === 'boolean') {
    return (
      <label class="choice">
        <input type="checkbox" name={name} defaultChecked={schema.default === true} />
        {label}
      </label>
    );
  }
  if (choices.length > 0) {
    return (
      <fieldset>
        <legend>{label}</legend>
        <div class="choices">
          {choices.map(([value, title]) => (
            <label class="choice">
              {schema.type === 'array' ? (
                <input
                  type="checkbox"
                  name={name}
                  value={value}
                  defaultChecked={listOf(schema.default).includes(value)}
                />
              ) : (
                <input type="radio" name={name} value={value} required={required} defaultChecked={value === initial} />
              )}
              {title}
            </label>
          ))}
        </div>
      </fieldset>
    );
  }
  return (
    <Field label={required ? label : `${label} (optional)`}>
      {schema.type === 'integer' || schema.type === 'number' ? (
        <input
          type="number"
          step={schema.type === 'integer' ? 1 : 'any'}
          name={name}
          required={required}
          defaultValue={initial}
        />
      ) : (
        <input name={name} required={required} defaultValue={initial} />
      )}
    </Field>
  );
}

function valueOf(data: FormData, name: string, { type }: Fields): unknown {
  if (type === 'boolean') return data.has(name);
  if (type === 'array') return data.getAll(name);
  const text = textOf(data.get(name));
  return text === '' ? undefined : type === 'integer' || type === 'number' ? Number(text) : text;
}

export function Question({
  request,
  disabled,
  answer,
  denyForm,
  startDenying,
}: {
  request: RequestOpened;
  disabled: boolean;
  answer: (result: unknown) => void;
  /** Takes the place of the buttons. */
  denyForm?: VNode | false;
  /** Absent where a refusal can have no note, as in a login. */
  startDenying?: () => void;
}) {
  const [inSight, setInSight] = useState(false);
  const params = fieldsOf(request.params);
  const form = fieldsOf(params.requestedSchema);
  const fields = Object.entries(fieldsOf(form.properties)).map(([name, schema]) => [name, fieldsOf(schema)] as const);
  const url = textOf(params.url);
  const submit = submitting((_, element) => {
    const data = new FormData(element);
    answer({
      action: 'accept',
      content: url
        ? undefined
        : Object.fromEntries(fields.map(([name, schema]) => [name, valueOf(data, name, schema)])),
    });
  });
  return (
    <form onSubmit={submit}>
      <Subject onSight={setInSight}>
        <p>{visible(textOf(fieldsOf(request.params).message) || request.title)}</p>
        {url && (
          <p class="mono small">
            {/^https?:\/\//.test(url) ? (
              <a href={url} target="_blank" rel="noopener noreferrer">
                {url}
              </a>
            ) : (
              url
            )}
          </p>
        )}
        {fields.map(([name, schema]) => (
          <Input key={name} name={name} schema={schema} required={listOf(form.required).includes(name)} />
        ))}
      </Subject>
      {denyForm || (
        <div class="buttons">
          <button class="primary" disabled={disabled || !inSight}>
            {url ? 'Continue' : 'Answer'}
          </button>
          <button type="button" disabled={disabled} onClick={() => answer({ action: 'decline' })}>
            Decline
          </button>
          {startDenying && (
            <button type="button" class="quiet small" disabled={disabled} onClick={startDenying}>
              Deny with a note
            </button>
          )}
        </div>
      )}
    </form>
  );
}
