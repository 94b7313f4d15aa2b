// call asks the handler that served the page, and posts command if there is one. The address
// is built on the origin, because fetch refuses one with a user and password in it.
async function call(query, command) {
  const response = await fetch(`${location.origin}${location.pathname}?${new URLSearchParams(query)}`, {
    signal: AbortSignal.timeout(20000),
    ...command && {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(command)},
  }).catch(error => {
    throw new Error(error.name === 'TimeoutError' ? 'the service gave no answer in 20 seconds' : 'the service could not be reached');
  });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw Object.assign(new Error(answer?.error ?? `unexpected answer, with HTTP status ${response.status}`), {status: answer && response.status});
}
