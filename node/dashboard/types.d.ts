// The types that the dashboard's scripts share. `make lint` writes the node's own, the namespace `Hive`, from `node/schema/`.

/** What a page is given when it is opened. */
interface Visit {
  /** The fields of its address. */
  asked: Record<string, string | undefined>;
  /** Runs `load` again, and shows what has changed. */
  redraw(): Promise<void>;
  /** Changes the fields of the address, and does not open the page again. */
  setAddress(fields: Record<string, string | number | null | undefined | false>): void;
}

interface Page {
  title: string;
  /** What is built once and stays above the rest, such as a search box. */
  fixed?: import("./static/shared/dom.js").Child;
  /** Gives the rest. It runs again whenever a memory changes, and `shared/patch.js` shows the difference. */
  load(): Promise<import("./static/shared/dom.js").Child>;
  /** Whether to run `load` every few seconds too, for what the feed does not report. */
  polls?: boolean;
  /** Hears the keys that are pressed outside a form's controls. */
  onkey?(event: KeyboardEvent): void;
  /** Whether to ask before the person leaves. */
  hasUnsavedWork?(): boolean;
}

/** A page's script exports one of these, as `open`. */
type OpenPage = (visit: Visit) => Page;

/** The element that a selector such as `a.chip` makes. */
type ElementOf<Selector> = Selector extends `${infer Tag}.${string}`
  ? ElementOf<Tag>
  : Selector extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[Selector]
    : HTMLElement;
