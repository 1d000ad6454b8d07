import { fieldsOf, nameOf, textOf } from '../../state/acp';
import { Icon } from '../Icon';

/** Shows a content block that is not text. Only an image that came inside it is drawn, and never one by address. */
export function Block({ block }: { block: unknown }) {
  const { type, mimeType, data } = fieldsOf(block);
  return type === 'image' && /^image\/(png|jpeg|gif|webp)$/.test(textOf(mimeType)) && data ? (
    <img class="picture" alt={nameOf(block)} src={`data:${textOf(mimeType)};base64,${textOf(data)}`} />
  ) : (
    <span class="chip">
      <Icon name="file" />
      <span class="title">{nameOf(block)}</span>
    </span>
  );
}
