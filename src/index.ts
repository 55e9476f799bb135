export type { Inputs } from "./agent/given-inputs";
export { type CellReport, cellReportText } from "./agent/prompt/cell-report";
export { DEFAULT_BUILDER } from "./agent/prompt/default-prompt";
export { type AgentInfo, PromptBuilder } from "./agent/prompt/prompt-builder";
export type { Clock } from "./base/clock";
export { type Failure, type FailureCode, RunFailure, TabloomError } from "./base/errors";
export { type FoundJson, findJson } from "./base/find-json";
export type { Json, JsonObject } from "./base/json";
export { KEY_PLACEHOLDER, withoutCredentials } from "./base/secrets/addresses";
export { schemaMismatch } from "./base/threads/schema-check";
export { formatBytes } from "./base/wording";
export { DEFAULT_LLM_POLICY, type GraphState, type LlmPolicy } from "./contracts/conversation";
export {
  type AgentOptions,
  DEFAULT_AGENT_LIMITS,
  DEFAULT_GRAPH_LIMITS,
  DEFAULT_LIMITS,
  DEFAULT_MAX_CONCURRENCY,
  type Limits,
} from "./contracts/limits";
export {
  EFFORTS,
  type Effort,
  type Message,
  type ModelFacts,
  type ModelFunction,
  type ModelReply,
  type ModelRequest,
  type Price,
  type Summary,
  type ToolCall,
  type Usage,
} from "./contracts/model";
export type { AnyNodeType, FieldHint, NodeType, PaletteEntry, Port } from "./contracts/node";
export type { HopReport, NodeContext } from "./contracts/node-context";
export type { Access, RecordFields, RunRecords, StoredRecord } from "./contracts/records";
export type { GraphTool, Tool, ToolContext } from "./contracts/tool";
export type { FileFacts } from "./files/contents";
export type { FileInput } from "./files/file-input";
export type { FileView } from "./files/file-view";
export { readInput } from "./files/read-input";
export {
  type FileSource,
  type FolderEntry,
  type Reader,
  type ReaderContext,
  type Reading,
  type ReadOptions,
  UnreadableFile,
} from "./files/reader";
export type { FileReference } from "./files/references";
export type { GrepOptions, GrepResult, Match, Passage, SearchOptions } from "./files/text/finding";
export type { Workspace } from "./files/workspace";
export { connectMcp } from "./flow/connect-mcp";
export { Flow, RunError } from "./flow/flow";
export type {
  DriveOptions,
  FlowOptions,
  Model,
  Schedule,
  SendOptions,
  StartOptions,
} from "./flow/flow-options";
export type { Exchange } from "./flow/inspection";
export * from "./flow/on-demand";
export type { Update, Wait } from "./flow/updates";
export { idOfEdge } from "./graph/compile/edges";
export {
  isWellFormed,
  kindOfEdge,
  type NodeOutline,
  nameOfEdge,
  type Outline,
} from "./graph/compile/outline";
export type { Need } from "./graph/execute/needs";
/** Makes and takes apart the ids of nodes inside composites, such as `outer__inner`. */
export * as flatIds from "./graph/format/flat-ids";
export type { Graph, GraphEdge, GraphNode } from "./graph/format/graph-schema";
export { importGraph } from "./graph/format/import";
export type { Problem } from "./graph/format/problems";
export { tryCondition } from "./graph/routing/conditions";
export {
  DEFAULT_WLLAMA_CONTEXT_TOKENS,
  type DownloadProgress,
  type ModelConfig,
  type Provider,
} from "./model/config";
export type { CachedModel, ModelCache } from "./model/wllama/wllama-cache";
export { type ConfigOf, defineNode, field, modelOptions } from "./nodes/define";
export type {
  LlmConfig,
  LlmError,
  LlmLifecycle,
  LlmNodeExitContext,
  LlmNodeExitOutcome,
  Recovery,
  ResponseOutcome,
} from "./nodes/llm/hooks";
export { LlmNode } from "./nodes/llm/llm-node";
export { LlmRunner } from "./nodes/llm/llm-runner";
export type { LlmRunRequest, LlmRunResult } from "./nodes/llm/loop-request";
export type { ModelSwitch } from "./nodes/llm/outcomes";
export {
  direct,
  directTo,
  fanout,
  finish,
  go,
  type Outcome,
  retryWithModel,
  stay,
  taskResult,
} from "./nodes/llm/outcomes";
export type { NodeTool } from "./nodes/llm/tool-round";
export {
  NODE_TYPES,
  type NodeTypeSource,
  outlineGraph,
  standardConfig,
  validateGraph,
} from "./nodes/registry";
export { renderTemplate, templateFault, templateNames } from "./nodes/templates/mustache";
export { imagesIn, withoutImages } from "./nodes/templates/placeholders";
export type {
  Action,
  AgentEvent,
  CellEnding,
  CodeObservation,
  DoneOutput,
  ErrorKind,
  ErrorOutput,
  ExecAction,
  ExecOutput,
  LlmAction,
  LlmOutput,
  Observation,
  ResumeAction,
  SupervisingOutput,
  UserQuery,
} from "./run/events/agent-events";
export type { FailedItem } from "./run/events/event-fields";
export type { RunEvent } from "./run/events/events";
export type { FileRead, InputFile } from "./run/events/file-events";
export type {
  GraphEnded,
  GraphEvent,
  GraphStarted,
  IterationEnded,
  IterationStarted,
  NodeEffects,
  NodeEnded,
  NodeFailed,
  NodeRestarted,
  NodeSkipped,
  NodeStarted,
  Routing,
  StateChange,
  Tried,
  TurnEnded,
  UserMessage,
} from "./run/events/graph-events";
export * from "./run/events/guards";
export type { HistorySummarised } from "./run/events/run-events";
export type { CallAsked, CallEnded, CallStarted } from "./run/events/scope-events";
export { type AgentSummary, Run } from "./run/run";
export type { Phase } from "./run/state/agent";
export type { Cost } from "./run/state/cost";
export type { Status } from "./run/state/state";
export type { Injection } from "./run/steering";
export type { SideEffect } from "./run/views/branches";
export type { Batch } from "./run/views/items";
export { exportLog, type LogLine } from "./run/views/log";
export type { Spending } from "./run/views/spending";
export type { RunRecord, TrailHop } from "./run/views/trail";
export { type QuickJs, quickJs } from "./sandbox/quickjs";
export {
  type Checkpoint,
  type FileText,
  type Progress,
  type Runtime,
  type Sandbox,
  type SandboxAgent,
  type SandboxInputs,
  SandboxLost,
  type Slice,
  type Variable,
} from "./sandbox/runtime";
export type { RunSummary } from "./store/database/run-summary";
export type { SavedGraph } from "./store/database/tables";
export type { Graphs } from "./store/graph-store";
export type { Records } from "./store/record-store";
export type { Store } from "./store/store";
export { FILE_TOOLS } from "./tools/file-tools";
export type { McpConnection, McpServer } from "./tools/mcp";
export { RECORD_TOOLS } from "./tools/record-tools";
export { defineTool } from "./tools/toolbox";
