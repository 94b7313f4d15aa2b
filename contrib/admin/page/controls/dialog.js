// A question before a control. It is about its subject as that was when it was opened, and no refresh changes it.

// ask shows a question. Each of the answers is {text, command, tone}, where a command that is missing disables it.
// Body and answers are functions, so that a form can draw itself again with what ask gives.
function ask(subject, title, body, answers) {
  const dialog = $('dialog'), asked = dialog.asked = {};
  const answer = ({command}) => {
    if (!command) return;
    dialog.close();
    send(subject, command);
  };
  const onsubmit = event => {
    event.preventDefault();
    answer(answers()[event.submitter.value]);
  };
  const draw = () => dialog.asked === asked && patch(dialog, [h('form', {onsubmit},
    h('h2#question', title),
    body(),
    h('div.answers',
      h('button#back', {type: 'button', onclick: () => dialog.close()}, 'Back'),
      answers().map(({text, command, tone = 'primary'}, i) => h('button.answer', {class: tone, value: String(i), 'aria-disabled': !command}, text))))]);
  dialog.replaceChildren();
  draw();
  dialog.showModal();
  // The focus begins on something that changes nothing, so that one Enter too many does no harm.
  ($('[data-first]', dialog) ?? $('#back')).focus();
  return draw;
}

const confirm = (subject, title, sentences, text, command, tone) =>
  ask(subject, title, () => sentences.filter(Boolean).map(sentence => h('p', sentence)), () => [{text, command, tone}]);

// previewed keeps what the service says of a form. Its answer is there only while it is about what the form shows.
function previewed(queryOf, draw) {
  const preview = {
    async update() {
      const turn = preview.turn = {}, query = queryOf();
      preview.answer = null;
      draw();
      const answer = query && await read(query);
      if (preview.turn !== turn) return;
      preview.answer = answer;
      draw();
    },
  };
  return preview;
}

// field is an input that writes to values, and then calls changed. With options it is a select.
function field(label, values, name, changed, {tag = 'input', options, ...props} = {}) {
  const oninput = ({target}) => {
    values[name] = target.value;
    changed();
  };
  return h('label.field', {key: name}, label, h(options ? 'select' : tag, {name, value: values[name] ?? '', oninput, autocomplete: 'off', spellcheck: 'false', ...props},
    options?.map(([value, text = value]) => h('option', {value}, text))));
}

// The button that opened it may have gone meanwhile.
$('dialog').onclose = () => document.activeElement.closest('#page, dialog[open]') || focusPart($('h1'));
