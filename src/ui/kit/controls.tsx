import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, HTMLAttributes, InputHTMLAttributes, JSX, Ref } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

interface ButtonProps {
  label: string;
  icon: LucideIcon;
  onClick(): unknown;
  disabled?: boolean;
  part?: string;
  kind?: "primary" | "quiet";
}

export function Button({ label, icon: Icon, kind, ...rest }: ButtonProps): JSX.Element {
  return (
    <button type="button" class={kind} {...rest}>
      <Icon size={15} />
      {label}
    </button>
  );
}

export function IconButton({ label, icon: Icon, ...rest }: Omit<ButtonProps, "kind">): JSX.Element {
  return (
    <button type="button" class="quiet icon" aria-label={label} title={label} {...rest}>
      <Icon size={16} />
    </button>
  );
}

interface FileButtonProps extends Pick<ButtonProps, "label" | "icon"> {
  accept?: string;
  multiple?: boolean;
  /** Picks a folder, and gives all the files in it. */
  webkitdirectory?: boolean;
  /** Shows only the icon. */
  compact?: boolean;
  /** Tells it from others of the same label, for those who cannot see where it is. */
  purpose?: string;
  onFiles(files: File[]): unknown;
}

export function FileButton({
  label,
  icon: Icon,
  compact,
  purpose,
  onFiles,
  ...rest
}: FileButtonProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  function take({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    const files = [...(currentTarget.files ?? [])];
    currentTarget.value = "";
    if (files.length > 0) onFiles(files);
  }
  return (
    <>
      <button
        type="button"
        class={compact ? "quiet icon" : "quiet"}
        part="attach"
        title={compact ? label : undefined}
        aria-description={purpose}
        onClick={() => input.current?.click()}
      >
        <Icon size={15} />
        {!compact && label}
      </button>
      <input ref={input} type="file" hidden aria-label={label} onInput={take} {...rest} />
    </>
  );
}

interface DialogProps {
  title: string;
  /** The label of the button that confirms. Without it, the dialog has only "Close". */
  confirm?: string;
  onConfirm?(): unknown;
  onClose(): void;
  wide?: boolean;
  class?: string;
  children: ComponentChildren;
}

export function Dialog({
  title,
  confirm,
  onConfirm,
  onClose,
  wide,
  class: name,
  children,
}: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : name} aria-labelledby={titleId} onClose={onClose}>
      <form onSubmit={submitting(() => onConfirm?.())}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            {confirm ? "Cancel" : "Close"}
          </button>
          {confirm && (
            <button type="submit" class="primary">
              {confirm}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

export function Tabs<Name extends string>(props: {
  names: readonly Name[];
  current?: NoInfer<Name>;
  onPick(name: NoInfer<Name>): void;
}): JSX.Element {
  return (
    <>
      {props.names.map((name) => (
        <button
          key={name}
          type="button"
          class="tab"
          aria-pressed={name === props.current}
          onClick={() => props.onPick(name)}
        >
          {name}
        </button>
      ))}
    </>
  );
}

/** An area that scrolls. It takes the focus, so that the keyboard can scroll it too. */
export function Scroll({
  scroller,
  ...rest
}: HTMLAttributes<HTMLDivElement> & { scroller?: Ref<HTMLDivElement> }): JSX.Element {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: see above.
  return <div ref={scroller} class="scroll" tabIndex={0} {...rest} />;
}

/** A folded section. `children` is a function, so that costly content is made only while the section is open. */
export function Fold({ label, children }: { label: string; children(): ComponentChildren }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="calls" part="debug" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{label}</summary>
      {open && children()}
    </details>
  );
}

export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child. */}
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p class="hint">{hint}</p>}
    </div>
  );
}

export function TextInput({
  onText,
  ...rest
}: InputHTMLAttributes & { onText(text: string): void }): JSX.Element {
  return (
    <input
      spellcheck={false}
      {...(rest as object)}
      onInput={({ currentTarget }) => onText(currentTarget.value)}
    />
  );
}

export function Check({
  label,
  checked,
  onToggle,
}: {
  label: string;
  checked: boolean;
  onToggle(checked: boolean): void;
}): JSX.Element {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        onInput={({ currentTarget }) => onToggle(currentTarget.checked)}
      />
      {label}
    </label>
  );
}

interface SelectProps {
  /** Its accessible name, where no `Field` around it gives one. */
  label?: string;
  value: string;
  /** The values, or their texts by value. */
  options: readonly string[] | Record<string, string>;
  /** The text of a first option, whose value is empty. */
  none?: string;
  onPick(value: string): void;
}

export function Select({ label, value, options, none, onPick }: SelectProps): JSX.Element {
  const entries = Array.isArray(options)
    ? options.map((option) => [option, option])
    : Object.entries(options);
  return (
    <select aria-label={label} value={value} onInput={({ currentTarget }) => onPick(currentTarget.value)}>
      {none && <option value="">{none}</option>}
      {entries.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** A handler for a form's `onSubmit`, which keeps the browser from loading another page. */
export function submitting(action: () => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    action();
  };
}

/** Enter sends the form, and Shift+Enter begins a new line. */
export function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.querySelector<HTMLButtonElement>("[type=submit]")?.click();
}
