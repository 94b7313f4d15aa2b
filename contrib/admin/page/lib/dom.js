// The scripts are joined into one module. Text from the server reaches the document through
// textContent only.

const $ = (selector, root = document) => root.querySelector(selector);

function element(tag, className = '', text = '') {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = text;
  return node;
}

// setText leaves equal text alone, so that a refresh keeps the selection.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// showText hides a node that has nothing to say.
function showText(node, text) {
  setText(node, text || '');
  node.hidden = !text;
}

// setDisabled keeps the keyboard's place, which a disabled button would lose: the focus waits
// on the button's parent, and then goes back to the button or to the one that replaced it.
function setDisabled(button, disabled) {
  const {parentElement: parent, dataset: {verb}} = button;
  if (disabled && document.activeElement === button) {
    Object.assign(parent, {tabIndex: -1, waitsFor: [verb, {pause: 'resume', resume: 'pause'}[verb]]}).focus({preventScroll: true});
  }
  button.disabled = disabled;
  if (!disabled && document.activeElement === parent && parent.waitsFor.includes(verb)) button.focus({preventScroll: true});
}

// syncChildren gives parent one child for each item, and keeps the child of a key that it
// had before: a refresh must not take away the focus, or a click. A child without an item
// stays, at the end, for as long as inUse says so.
function syncChildren(parent, items, keyOf, create, update = () => {}, inUse = () => false) {
  const old = new Map([...parent.children].map(child => [child.key, child]));
  const children = items.map(item => {
    const key = keyOf(item);
    const child = old.get(key) ?? Object.assign(create(item), {key});
    old.delete(key);
    update(child, item);
    return child;
  });
  const kept = new Set(children);
  for (const child of [...parent.children].filter(child => !kept.has(child))) {
    if (inUse(child)) children.push(child);
    else child.remove();
  }
  // Moving a node takes the focus from it, so the others move around that one.
  children.forEach((child, i) => {
    if (parent.children[i] === child) return;
    if (!child.contains(document.activeElement)) parent.insertBefore(child, parent.children[i] ?? null);
    else while (parent.children[i] !== child) parent.append(parent.children[i]);
  });
}
