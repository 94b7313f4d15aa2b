// Views describe what they show with h, and patch makes the document match. Strings become text
// nodes, so nothing from the server is ever read as markup.

const $ = (selector, root = document) => root.querySelector(selector);

// h describes an element, as in h('a.name#first', {href}, 'text'). Children that are false, null or empty are left out.
// Among siblings, an element is the same as before if it has the same selector and the same props.key.
function h(selector, ...rest) {
  const props = rest[0]?.constructor === Object && !rest[0].selector ? rest.shift() : {};
  return {selector, props, children: rest.flat(Infinity).filter(Boolean)};
}

const svgTags = ['svg', 'rect', 'circle', 'line', 'title'];

function create(child) {
  if (typeof child === 'string') return document.createTextNode(child);
  const [tag] = child.selector.split(/[.#]/);
  const node = svgTags.includes(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  const id = child.selector.match(/#([\w-]+)/);
  if (id) node.id = id[1];
  return node;
}

function setProp(node, name, value) {
  if (name.startsWith('on') || name === 'checked') node[name] = value;
  else if (name === 'style') Object.assign(node.style, value);
  else if (name === 'value' && node.matches('input, select, textarea')) setValue(node, value);
  else if (value === undefined || value === null || value === false) node.removeAttribute(name);
  else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}

// setValue leaves alone a field that is being edited.
function setValue(field, value) {
  if (field.value !== value && document.activeElement !== field) field.value = value;
}

function update(node, child, keeping) {
  if (typeof child === 'string') {
    // Equal text is left alone, so that a refresh keeps the selection.
    if (node.data !== child) node.data = child;
    return;
  }
  const {key, steady, open, ...props} = child.props;
  props.class = [...child.selector.match(/(?<=\.)[\w-]+/g) ?? [], props.class].filter(Boolean).join(' ') || null;
  // Whether details are open is the reader's to say, once they are there.
  if (open && !node.props) node.open = true;
  // The children come first, since a select can have only the value of one of its options.
  patch(node, child.children, keeping, steady);
  for (const name of Object.keys({...node.props, ...props})) setProp(node, name, props[name]);
  node.props = props;
}

// patch gives parent those children, and keeps the nodes that it can. Keeping is what steadily gives. With it,
// a steady list also keeps an item that is in use although it has left, and its order under the pointer.
function patch(parent, children, keeping, steady) {
  const before = [...parent.childNodes], old = new Map(before.map(node => [node.identity, node])), seen = new Map();
  let nodes = children.map(child => {
    const kind = JSON.stringify([child.selector, child.props?.key]);
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    const identity = kind + seen.get(kind);
    const node = old.get(identity) ?? Object.assign(create(child), {identity});
    old.delete(identity);
    update(node, child, keeping);
    return node;
  });
  if (keeping && steady && parent.contains(keeping.aimedAt)) {
    const staying = before.filter(node => nodes.includes(node));
    nodes = nodes.map(node => before.includes(node) ? staying.shift() : node);
  }
  for (const node of old.values()) {
    if (keeping && steady && keeping.isInUse(node)) {
      node.classList.add('left');
      nodes.splice(before.indexOf(node), 0, node);
    } else {
      node.remove();
    }
  }
  // Moving a node takes the focus from it, so the others move around that one.
  nodes.forEach((node, i) => {
    if (parent.childNodes[i] === node) return;
    if (!node.contains(document.activeElement)) parent.insertBefore(node, parent.childNodes[i] ?? null);
    else while (parent.childNodes[i] !== node) parent.append(parent.childNodes[i]);
  });
}
