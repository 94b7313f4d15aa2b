// What is wrong, above the table. With nothing wrong it is one quiet line.

function showAttention({attention, unhealthy, counts}) {
  const {total = 0, tasks = []} = attention ?? {};
  const heading = $('#errors h2');
  const calm = dotted(view.q.trim() ? 'No task that matches needs attention' : 'No task needs attention', counts.paused && `${count(counts.paused)} paused`);
  const problems = problemFilters.filter(problem => attention?.counts[problem]).map(problem => `${count(attention.counts[problem])} ${problem}`).join(', ');
  setText(heading, total ? `${count(total)} ${total === 1 ? 'task needs' : 'tasks need'} attention: ${problems}` : calm);
  heading.className = total ? 'bad' : 'none';
  $('#errors').hidden = !total && !!unhealthy;
  showText($('#all-problems'), total > tasks.length && `Show all ${count(total)}`);

  syncChildren($('#errors ul'), tasks, task => task.name, ({name}) => {
    const item = element('li');
    item.append(Object.assign(element('button', 'name', name), {onclick: () => changeView({task: name})}), element('span'), element('pre'));
    return item;
  }, (item, task) => {
    setText($('span', item), problemWords(task));
    showText($('pre', item), has(task, 'failing') && task.last.error);
  });
}

$('#all-problems').onclick = () => changeView({state: 'attention', page: '1'});
