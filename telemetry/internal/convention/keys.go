package convention

// The attributes that OpenTelemetry's conventions name.
const (
	ServiceName = "service.name"

	agentName      = "gen_ai.agent.name"
	agentVersion   = "gen_ai.agent.version"
	conversationID = "gen_ai.conversation.id"
	operationName  = "gen_ai.operation.name"
	toolName       = "gen_ai.tool.name"
	toolArguments  = "gen_ai.tool.call.arguments"
	toolResult     = "gen_ai.tool.call.result"

	methodName      = "mcp.method.name"
	protocolVersion = "mcp.protocol.version"
	sessionID       = "mcp.session.id"
	requestID       = "jsonrpc.request.id"
	rpcStatusCode   = "rpc.status_code"
	errorType       = "error.type"

	networkTransport = "network.transport"
	serverAddress    = "server.address"
	serverPort       = "server.port"
)

// Our own attributes.
const (
	task          = "mcpcert.task"
	source        = "mcpcert.source"
	serverName    = "mcpcert.server.name"
	serverVersion = "mcpcert.server.version"
	untimed       = "mcpcert.untimed"

	agentFallback   = "mcpcert.agent.fallback"
	releaseFallback = "mcpcert.release.fallback"
	runInferred     = "mcpcert.run.inferred"

	outcome        = "mcpcert.outcome"
	legKind        = "mcpcert.leg"
	errorExpected  = "mcpcert.error.expected"
	errorSignature = "mcpcert.error.signature"

	knownTool      = "mcpcert.tool.known"
	readOnly       = "mcpcert.tool.read_only"
	idempotent     = "mcpcert.tool.idempotent"
	validArguments = "mcpcert.arguments.valid"
	validResult    = "mcpcert.result.valid"
	mismatch       = "mcpcert.mismatch"

	params       = "mcpcert.params"
	result       = "mcpcert.result"
	argumentsCut = "mcpcert.arguments.cut"
	resultCut    = "mcpcert.result.cut"

	position = "mcpcert.position"
	round    = "mcpcert.round"

	noteKind = "mcpcert.note.kind"
	noteBody = "mcpcert.note.body"
)
