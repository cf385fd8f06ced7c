// Moves through the picture from the keyboard. Enter needs nothing here, since every node is a link.

/** @type {Map<string, [number, number]>} */
const DIRECTIONS = new Map([["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, -1]], ["ArrowDown", [0, 1]]]);

/** @param {Element} box */
function placeOf(box) {
  const { left, top, height } = box.getBoundingClientRect();
  return { x: Math.round(left), y: Math.round(top + height / 2) };
}

/**
 * The next box in its column, or the closest in the next column.
 * @param {Element} from @param {SVGElement[]} boxes @param {[number, number]} direction
 */
function nearest(from, boxes, [across, down]) {
  const start = placeOf(from);
  return boxes
    .map((box) => ({ box, dx: placeOf(box).x - start.x, dy: placeOf(box).y - start.y }))
    .filter(({ dx, dy }) => Math.sign(dx) === across && (across || Math.sign(dy) === down))
    .sort((one, other) => Math.abs(one.dx) - Math.abs(other.dx) || Math.abs(one.dy) - Math.abs(other.dy))[0]?.box;
}

/** @param {KeyboardEvent} event */
export function onkey(event) {
  const boxes = [...document.querySelectorAll(".graph-box")].filter((box) => box instanceof SVGElement);
  const focused = boxes.find((box) => box === document.activeElement);
  const direction = DIRECTIONS.get(event.key);
  if (event.key === "o") {
    const chosen = document.activeElement?.closest(".graph-node, .graph-list > ul > li") ?? document.querySelector(".graph-heading");
    const opening = chosen?.getAttribute("data-open");
    if (opening) location.hash = opening;
  } else if (direction && focused) {
    event.preventDefault();
    nearest(focused, boxes, direction)?.focus();
  } else if (event.key === "ArrowRight") {
    // Up and Down still scroll the page until the picture has the focus.
    boxes[0]?.focus();
  }
}
