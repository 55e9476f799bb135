export { DEFAULT_BUILDER } from "./agent/prompt";
export { type AgentInfo, PromptBuilder } from "./agent/prompt-builder";
export type { CellReport } from "./agent/report";
export { Flow, RunError } from "./flow/flow";
export * from "./flow/on-demand";
export type { DriveOptions, FlowOptions, Model, SendOptions, StartOptions } from "./flow/options";
export type { Exchange } from "./flow/retrace";
export { quickJs } from "./flow/runtime";
export type { Schedule } from "./flow/schedule";
export type { Update, Wait } from "./flow/updates";
export { idOfEdge } from "./graph/edges";
export type { Graph, GraphEdge, GraphNode } from "./graph/format";
export { importGraph } from "./graph/import";
export { isWellFormed, kindOfEdge, type NodeOutline, nameOfEdge, type Outline } from "./graph/outline";
export type { Problem } from "./graph/problems";
export { tryCondition } from "./graph/routing";
export type { DownloadProgress, ModelConfig, Provider } from "./model/config";
export type { CachedModel, ModelCache } from "./model/wllama-cache";
export { defineNode } from "./nodes/define";
export {
  type LlmConfig,
  LlmNode,
  type LlmNodeExitContext,
  type LlmNodeExitOutcome,
  type ResponseOutcome,
} from "./nodes/llm-node";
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
} from "./nodes/outcomes";
export { NODE_TYPES, outlineGraph, validateGraph } from "./nodes/registry";
export {
  type LlmError,
  type LlmLifecycle,
  LlmRunner,
  type LlmRunRequest,
  type LlmRunResult,
} from "./nodes/runner";
export type { Phase } from "./run/agent";
export type * from "./run/agent-events";
export { type Failure, type FailureCode, TabloomError } from "./run/errors";
export type { CallAsked, CallEnded, CallStarted, HistorySummarised, RunEvent } from "./run/events";
export type * from "./run/graph-events";
export * from "./run/guards";
export type { Batch, FailedItem } from "./run/items";
export type { Json, JsonObject } from "./run/json";
export { exportLog, type LogLine } from "./run/log";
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
} from "./run/model";
export type { NodeContext, NodeType, Port } from "./run/node";
export type { Access, RecordFields, SavedGraph, StoredRecord } from "./run/records";
export { type AgentSummary, Run } from "./run/run";
export { type AgentOptions, DEFAULT_AGENT_LIMITS, DEFAULT_LIMITS, type Limits } from "./run/settings";
export type { Cost, Spending } from "./run/spending";
export type { Status } from "./run/state";
export type { Injection } from "./run/steering";
export type { GraphTool, Tool, ToolContext } from "./run/tool";
export type { RunRecord, TrailHop } from "./run/trail";
export { DEFAULT_LLM_POLICY, type GraphState, type LlmPolicy } from "./run/turns";
export type { QuickJs } from "./sandbox/quickjs";
export {
  type Checkpoint,
  type Progress,
  type Runtime,
  type Sandbox,
  type SandboxAgent,
  SandboxLost,
  type Slice,
  type Variable,
} from "./sandbox/runtime";
export type { RunSummary } from "./store/database";
export type { Graphs } from "./store/graphs";
export type { Records } from "./store/records";
export type { Store } from "./store/store";
export { FILE_TOOLS } from "./tools/files";
export type { McpConnection, McpServer } from "./tools/mcp";
export { defineTool } from "./tools/toolbox";
