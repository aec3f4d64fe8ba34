// Talking to the server of `play --web`. Its address has the secret, so these are relative.

const RETRY_MS = 2000;

export const NO_SERVER = "The table is closed, or cannot be reached. See the terminal.";

// Calls `onState` with each new state, and with null when there is no answer, while `goesOn()`.
export async function follow(onState, goesOn) {
  let version = 0;
  while (goesOn()) {
    let state = null;
    try {
      const response = await fetch(`state?after=${version}`);
      if (response.status === 204) continue;
      state = await response.json();
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    version = state?.version ?? 0;
    if (goesOn()) onState(state);
  }
}

// The server's reason for refusing the command, or "" if it took it.
export async function post(command) {
  try {
    const response = await fetch("command", { method: "POST", body: JSON.stringify(command) });
    return await response.text();
  } catch {
    return NO_SERVER;
  }
}
