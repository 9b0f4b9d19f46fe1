// Checks an audited session with WebCrypto. Written from docs/transcript-format.md, and shares no
// code with the server.

export { checkTranscript, type TranscriptReport, type Trust } from "./check.js";
export { type TranscriptEntry } from "./chain.js";
export { transcriptLine } from "./lines.js";
