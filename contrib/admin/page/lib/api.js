// call asks the handler that served the page, and posts command if there is one. The address
// is built on the origin, because fetch refuses one with a user and password in it.
async function call(query, command) {
  const response = await fetch(`${location.origin}${location.pathname}?${new URLSearchParams(query)}`, command
    ? {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(command)}
    : {signal: AbortSignal.timeout(20000)},
  ).catch(error => {
    throw new Error(error.name === 'TimeoutError' ? 'the service gave no answer in 20 seconds' : 'the service could not be reached');
  });
  if (response.status === 204) return {};
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const text = answer?.error ?? `unexpected answer, with HTTP status ${response.status}`;
  throw Object.assign(new Error(answer?.count ? `it stopped after ${count(answer.count)}: ${text}` : text), {status: answer && response.status});
}

// read is call for a part of a view, whose failure must not hide the rest.
const read = query => call(query).catch(error => ({failure: error.message}));
