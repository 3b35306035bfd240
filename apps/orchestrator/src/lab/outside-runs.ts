export const OF_AN_OUTSIDE_AGENT =
  "This is an outside agent's run, whose client has its history and its tools. Send the request again from there.";
