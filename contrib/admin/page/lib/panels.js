// A panel is a section that a file in panels/ adds to the page. It is an object with:
//
//   title                    its heading
//   applies(answer)          whether it is shown; always, if left out
//   show(body, answer)       fills it at each refresh. It may be async, and use call.
//
// A task panel is in the dialog, and its answer is the task; its body is emptied when
// another task is opened. A page panel is below the table, and its answer is the list.
// panels/recent.js is an example. Panels stand in the order of their files' names.

const taskPanels = [];
const pagePanels = [];

function addPanel(panels, parent, section, panel) {
  section.append(element('h3', '', panel.title), element('div'), element('p', 'alert'));
  section.hidden = section.lastChild.hidden = true;
  parent.append(section);
  panels.push({...panel, section});
}

const addTaskPanel = panel => addPanel(taskPanels, $('#detail'), element('section'), panel);
const addPagePanel = panel => addPanel(pagePanels, $('main'), element('section', 'card panel'), panel);

// showPanels keeps one panel's failure to that panel.
const showPanels = (panels, answer) => Promise.all(panels.map(async ({section, applies, show}) => {
  section.hidden = !(applies?.(answer) ?? true);
  if (section.hidden) return;
  try {
    await show(section.children[1], answer);
    showText(section.lastChild, '');
  } catch (error) {
    showText(section.lastChild, `This could not be read: ${error.message}`);
  }
}));

// clearPanels gives each a new body, so that a late answer fills one that is no longer shown.
function clearPanels(panels) {
  for (const {section} of panels) {
    section.hidden = true;
    section.children[1].replaceWith(element('div'));
  }
}

// panelButton makes a button for a control. It rests with the task's other buttons.
function panelButton(text, onclick, className) {
  const button = Object.assign(element('button', className, text), {onclick});
  button.dataset.control = '';
  return button;
}
