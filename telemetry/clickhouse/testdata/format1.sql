CREATE TABLE fixture.spans
(
    `Timestamp` DateTime64(9, 'UTC') CODEC(Delta(8), ZSTD(1)),
    `TraceId` String CODEC(ZSTD(1)),
    `SpanId` String CODEC(ZSTD(1)),
    `ParentSpanId` String CODEC(ZSTD(1)),
    `TraceState` String,
    `SpanName` LowCardinality(String),
    `SpanKind` LowCardinality(String),
    `ServiceName` LowCardinality(String),
    `ResourceAttributes` Map(LowCardinality(String), String) CODEC(ZSTD(1)),
    `ScopeName` LowCardinality(String),
    `ScopeVersion` LowCardinality(String),
    `SpanAttributes` Map(LowCardinality(String), String) CODEC(ZSTD(1)),
    `Duration` UInt64 CODEC(T64, LZ4),
    `StatusCode` LowCardinality(String),
    `StatusMessage` String CODEC(ZSTD(1)),
    `Events.Timestamp` Array(DateTime64(9)),
    `Events.Name` Array(LowCardinality(String)),
    `Events.Attributes` Array(Map(LowCardinality(String), String)),
    `Links.TraceId` Array(String),
    `Links.SpanId` Array(String),
    `Links.TraceState` Array(String),
    `Links.Attributes` Array(Map(LowCardinality(String), String)),
    `Record` Enum8('request' = 1, 'imported' = 2, 'note' = 3),
    `Kind` LowCardinality(String),
    `Agent` LowCardinality(String),
    `Release` LowCardinality(String),
    `Run` String,
    `Task` LowCardinality(String),
    `Source` LowCardinality(String),
    `Server` LowCardinality(String),
    `Dated` Bool,
    `Timed` Bool,
    `ToolCall` Bool,
    `Fallbacks` UInt8,
    `Method` LowCardinality(String),
    `Tool` LowCardinality(String),
    `RequestId` String CODEC(ZSTD(1)),
    `FromServer` Bool,
    `ServerVersion` LowCardinality(String),
    `Protocol` LowCardinality(String),
    `Session` String CODEC(ZSTD(1)),
    `Transport` LowCardinality(String),
    `Address` LowCardinality(String),
    `KnownTool` Enum8('unknown' = 0, 'yes' = 1, 'no' = 2),
    `ValidArguments` Enum8('unknown' = 0, 'yes' = 1, 'no' = 2),
    `ValidResult` Enum8('unknown' = 0, 'yes' = 1, 'no' = 2),
    `Mismatch` String CODEC(ZSTD(1)),
    `ReadOnly` Enum8('unknown' = 0, 'yes' = 1, 'no' = 2),
    `Idempotent` Enum8('unknown' = 0, 'yes' = 1, 'no' = 2),
    `Outcome` LowCardinality(String),
    `ErrorType` LowCardinality(String),
    `Error` String CODEC(ZSTD(1)),
    `Signature` String,
    `Expected` Bool,
    `LegKind` LowCardinality(String),
    `Awaits` String CODEC(ZSTD(1)),
    `Follows` String CODEC(ZSTD(1)),
    `Fingerprint` UInt16,
    `ImportedAt` Int64,
    `Position` Int64,
    `Round` Int64,
    `Arguments` String CODEC(ZSTD(1)),
    `ArgumentsCut` Bool,
    `Result` String CODEC(ZSTD(1)),
    `ResultCut` Bool,
    `Body` String CODEC(ZSTD(1)),
    `Size` UInt32 DEFAULT ((length(Arguments) + length(Result)) + length(Error)) + length(Body) CODEC(T64, LZ4),
    `ObjectTime` Nullable(Int64),
    `ObjectDuration` Nullable(Int64),
    `ObjectImported` Bool,
    `Place` UInt128 DEFAULT (bitShiftLeft(toUInt128(NOT ToolCall), 127) + bitShiftLeft(toUInt128(if(Dated, greatest(toUnixTimestamp64Nano(Timestamp), 1), 0)), 64)) + if(Record = 'imported', toUInt64(Position), reinterpretAsUInt64(reverse(unhex(SpanId)))),
    `Owner` UInt128 DEFAULT reinterpretAsUInt128(sipHash128(Run, Agent, Release)),
    `Shape` UInt128 DEFAULT bitShiftLeft(toUInt128(sipHash64(Server, Tool)), 64) + bitOr(Outcome = 'ok', bitShiftLeft(sipHash64(Server, Tool, Source, Outcome, Signature, Expected, Timed, KnownTool, ValidArguments, ValidResult, ReadOnly), 1)),
    `Received` DateTime('UTC') DEFAULT now(),
    `Kept` Bool,
    `Version` UInt64 CODEC(T64, LZ4),
    INDEX by_run Run TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_trace TraceId TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(Version)
PARTITION BY toYYYYMMDD(Timestamp)
PRIMARY KEY (Record, Kind, Timestamp)
ORDER BY (Record, Kind, Timestamp, Run, ImportedAt, Position, SpanId)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, non_replicated_deduplication_window = 1000, materialize_ttl_recalculate_only = 1, index_granularity = 8192
COMMENT 'mcpcert';
CREATE TABLE fixture.certificates
(
    `Id` String,
    `Agent` LowCardinality(String),
    `Release` LowCardinality(String),
    `Time` DateTime64(9, 'UTC'),
    `Verdict` LowCardinality(String),
    `Runs` Array(String),
    `Certificate` String CODEC(ZSTD(1)),
    `Version` UInt64 DEFAULT bitNot(toUInt64(toUnixTimestamp64Micro(now64(6))))
)
ENGINE = ReplacingMergeTree(Version)
ORDER BY Id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, index_granularity = 8192
COMMENT 'mcpcert';
CREATE VIEW fixture.tool_calls
COMMENT 'mcpcert'
AS WITH
    labels AS
    (
        SELECT
            Run,
            argMaxIf(Agent, (Timestamp, SpanId), (Kind = 'run') AND (Agent != '')) AS GivenAgent,
            argMaxIf(Release, (Timestamp, SpanId), (Kind = 'run') AND (Release != '')) AS GivenRelease,
            argMaxIf(Task, (Timestamp, SpanId), (Kind = 'run') AND (Task != '')) AS GivenTask,
            max(if(ObjectImported, toUnixTimestamp64Nano(Timestamp), ImportedAt)) AS LastImport
        FROM fixture.spans
        WHERE ((Record = 'imported') OR ((Record = 'note') AND (Kind = 'run'))) AND (Timestamp >= ({since:DateTime64(9)} - toIntervalDay(1)))
        GROUP BY Run
    ),
    inWindow AS
    (
        SELECT
            s.* EXCEPT (Agent, Release, Task),
            if(GivenAgent = '', s.Agent, GivenAgent) AS Agent,
            if(GivenRelease = '', s.Release, GivenRelease) AS Release,
            if(GivenTask = '', s.Task, GivenTask) AS Task
        FROM
        (
            SELECT
                Timestamp,
                TraceId,
                SpanId,
                Agent,
                Release,
                Run,
                Task,
                Source,
                Server,
                Tool,
                Duration,
                Timed,
                KnownTool,
                ValidArguments,
                Outcome,
                ErrorType,
                Error,
                Signature,
                Expected,
                Method,
                LegKind,
                Awaits,
                Follows,
                Fingerprint,
                ImportedAt,
                Place,
                (Outcome = 'continued') OR (Follows != '') OR ((Run, Tool, Fingerprint) GLOBAL IN (
                    SELECT
                        Run,
                        Tool,
                        Fingerprint
                    FROM fixture.spans
                    WHERE (Record != 'note') AND (Timestamp >= ({since:DateTime64(9)} - toIntervalHour(1))) AND (Timestamp < ({until:DateTime64(9)} + toIntervalHour(1))) AND (Outcome = 'continued') AND (Awaits = '') AND (Follows = '')
                )) AS Chained
            FROM fixture.spans
            FINAL
            PREWHERE (Record != 'note') AND (Timestamp >= {since:DateTime64(9)}) AND (Timestamp < {until:DateTime64(9)})
            WHERE ToolCall AND ((Record = 'request') OR (Run GLOBAL NOT IN (
                SELECT Run
                FROM fixture.spans
                WHERE (Record = 'request') AND ToolCall AND (Run GLOBAL IN (
                    SELECT Run
                    FROM fixture.spans
                    WHERE (Record = 'imported') AND (Timestamp >= ({since:DateTime64(9)} - toIntervalHour(1))) AND (Timestamp < ({until:DateTime64(9)} + toIntervalHour(1)))
                ))
            )))
        ) AS s
        LEFT JOIN labels ON s.Run = labels.Run
        WHERE (ImportedAt = 0) OR (ImportedAt = LastImport)
    ),
    legs AS
    (
        SELECT
            s.* EXCEPT (Agent, Release, Task),
            if(GivenAgent = '', s.Agent, GivenAgent) AS Agent,
            if(GivenRelease = '', s.Release, GivenRelease) AS Release,
            if(GivenTask = '', s.Task, GivenTask) AS Task
        FROM
        (
            SELECT
                Timestamp,
                TraceId,
                SpanId,
                Agent,
                Release,
                Run,
                Task,
                Source,
                Server,
                Tool,
                Duration,
                Timed,
                KnownTool,
                ValidArguments,
                Outcome,
                ErrorType,
                Error,
                Signature,
                Expected,
                Method,
                LegKind,
                Awaits,
                Follows,
                Fingerprint,
                ImportedAt,
                Place,
                (Outcome = 'continued') OR (Follows != '') OR ((Run, Tool, Fingerprint) GLOBAL IN (
                    SELECT
                        Run,
                        Tool,
                        Fingerprint
                    FROM fixture.spans
                    WHERE (Record != 'note') AND (Timestamp >= ({since:DateTime64(9)} - toIntervalHour(1))) AND (Timestamp < ({until:DateTime64(9)} + toIntervalHour(1))) AND (Outcome = 'continued') AND (Awaits = '') AND (Follows = '')
                )) AS Chained
            FROM fixture.spans
            FINAL
            PREWHERE (Record != 'note') AND (Timestamp >= ({since:DateTime64(9)} - toIntervalHour(1))) AND (Timestamp < ({until:DateTime64(9)} + toIntervalHour(1))) AND (Run GLOBAL IN (
                SELECT Run
                FROM fixture.spans
                WHERE (Record != 'note') AND (Timestamp >= ({since:DateTime64(9)} - toIntervalHour(1))) AND (Timestamp < ({until:DateTime64(9)} + toIntervalHour(1))) AND ((Outcome = 'continued') OR (Follows != ''))
            ))
            WHERE ToolCall AND ((Record = 'request') OR (Run GLOBAL NOT IN (
                SELECT Run
                FROM fixture.spans
                WHERE (Record = 'request') AND ToolCall AND (Run GLOBAL IN (
                    SELECT Run
                    FROM fixture.spans
                    WHERE (Record = 'imported') AND (Timestamp >= ({since:DateTime64(9)} - toIntervalHour(1))) AND (Timestamp < ({until:DateTime64(9)} + toIntervalHour(1)))
                ))
            )))
        ) AS s
        LEFT JOIN labels ON s.Run = labels.Run
        WHERE (ImportedAt = 0) OR (ImportedAt = LastImport)
    ),
    steps AS
    (
        SELECT
            Agent,
            Release,
            Run,
            arraySort(leg -> (leg.1), groupArray((Place, Follows, concat(Tool, '/', toString(Fingerprint)), Method != 'tools/call', if(Awaits != '', Awaits, Follows), (Outcome = 'continued') OR ((Method != 'tools/call') AND (Outcome IN ('transport_error', 'cancelled', 'unknown'))), CAST((Timestamp, TraceId, SpanId, Task, Source, Server, Tool, Duration, Timed, KnownTool, ValidArguments, Outcome, ErrorType, Error, Signature, Expected, LegKind, Method != 'tools/call'), 'Tuple(Timestamp DateTime64(9, \'UTC\'), TraceId String, SpanId String, Task String, Source String,
				Server String, Tool String, Duration UInt64, Timed Bool, KnownTool Int8, ValidArguments Int8,
				Outcome String, ErrorType String, Error String, Signature String, Expected Bool, LegKind String, Poll Bool)')))) AS Steps
        FROM legs
        WHERE Chained
        GROUP BY
            Agent,
            Release,
            Run
    ),
    chains AS
    (
        SELECT
            Agent,
            Release,
            Run,
            arrayMap(pair -> (pair.2), arraySort(pair -> (pair.1), groupArray((Step.1, Step.7)))) AS Legs
        FROM steps
        ARRAY JOIN
            Steps AS Step,
            (arrayFold((state, follows, retry, poll, awaits, goesOn, n) -> (arrayMap(claimed -> (arrayMap(call -> (arrayConcat(arrayFilter((link, i) -> (i != claimed), state.1, arrayEnumerate(state.1)), if(goesOn AND (call > 0), [if(awaits = '', concat('r', retry), concat('h', awaits))], [])), arrayConcat(arrayFilter((open, i) -> (i != claimed), state.2, arrayEnumerate(state.2)), if(goesOn AND (call > 0), [call], [])), arrayPushBack(state.3, call)), [toUInt32(multiIf(claimed > 0, (state.2)[claimed], poll, 0, n))])[1]), [if(poll OR has(state.1, concat('h', follows)), indexOf(state.1, concat('h', follows)), indexOf(state.1, concat('r', retry)))])[1]), Steps.2, Steps.3, Steps.4, Steps.5, Steps.6, arrayEnumerate(Steps), (emptyArrayString(), emptyArrayUInt32(), emptyArrayUInt32()))).3 AS Call
        WHERE Call > 0
        GROUP BY
            Agent,
            Release,
            Run,
            Call
    )
SELECT
    *,
    toBool(Outcome != 'unknown') AS Finished,
    (Outcome IN ('tool_error', 'protocol_error', 'transport_error', 'cancelled')) AND (NOT Expected) AS Failed
FROM
(
    SELECT
        Timestamp,
        TraceId,
        SpanId,
        Agent,
        Release,
        Run,
        Task,
        Source,
        Server,
        Tool,
        Duration,
        Timed,
        KnownTool,
        ValidArguments,
        Outcome,
        ErrorType,
        Error,
        Signature,
        Expected
    FROM inWindow
    WHERE NOT Chained
    UNION ALL
    WITH
        Legs[1] AS head,
        Legs[-1] AS tail,
        tail.Outcome = 'continued' AS abandoned,
        'Enum8(\'unknown\' = 0, \'yes\' = 1, \'no\' = 2)' AS fact
    SELECT
        head.Timestamp AS Timestamp,
        head.TraceId,
        head.SpanId,
        Agent,
        Release,
        Run,
        head.Task,
        head.Source,
        tupleElement(arrayLast(leg -> ((leg.Server != '') AND (NOT leg.Poll)), Legs), 'Server'),
        head.Tool,
        arrayFold((took, leg, before) -> toUInt64(if((before.LegKind IN ('task', 'stream')) OR leg.Poll, greatest(toInt64(took), dateDiff('nanosecond', head.Timestamp, leg.Timestamp) + toInt64(leg.Duration)), toInt64(took + leg.Duration))), arrayPopFront(Legs), arrayPopBack(Legs), head.Duration),
        toBool(arrayAll(leg -> leg.Timed, Legs)),
        CAST(tupleElement(arrayFirst(leg -> ((leg.KnownTool != 0) AND (NOT leg.Poll)), Legs), 'KnownTool'), fact),
        CAST(tupleElement(arrayFirst(leg -> ((leg.ValidArguments != 0) AND (NOT leg.Poll)), Legs), 'ValidArguments'), fact),
        multiIf(NOT abandoned, tail.Outcome, tail.LegKind = 'challenge', 'transport_error', tail.LegKind = 'retry', 'protocol_error', 'unknown'),
        tail.ErrorType,
        if(abandoned AND (tail.Error = ''), concat('no request went on with the call after its ', tail.LegKind, ' leg'), tail.Error),
        if(abandoned AND (tail.Signature = ''), concat('unresolved ', tail.LegKind), tail.Signature),
        tail.Expected
    FROM chains
    WHERE (Timestamp >= {since:DateTime64(9)}) AND (Timestamp < {until:DateTime64(9)})
);
CREATE VIEW fixture.mcpcert_format_1
(
    `1` UInt8
)
COMMENT 'mcpcert'
AS SELECT 1
WHERE 0;
INSERT INTO fixture.spans VALUES
('2026-01-31 00:00:00.000000000','00000000000000000000000000000000','0000000000000001','','','tools/call get','Client','mcpcert',{'service.name':'mcpcert'},'github.com/mcpcert/mcpcert','',{'gen_ai.agent.name':'shop','gen_ai.agent.version':'v1','gen_ai.conversation.id':'live','mcpcert.source':'live','mcp.method.name':'tools/call','gen_ai.operation.name':'execute_tool','gen_ai.tool.name':'get','mcpcert.tool.known':'true','mcpcert.outcome':'tool_error','error.type':'tool_error','mcpcert.error.signature':'no order N'},1000000000,'Error','no order 17',[],[],[],[],[],[],[],'request','','shop','v1','live','','live','',true,true,true,0,'tools/call','get','',false,'','','','','','yes','unknown','unknown','','unknown','unknown','tool_error','','no order 17','no order N',false,'','','',0,0,0,0,'{"id":1}',false,'',false,'',19,NULL,NULL,false,32647372324346861738105241600000000001,7268659921663343451217025628496176280,9793434552674413131526082590082223230,'2026-12-25 13:24:14',true,13835058567282164079),
('2026-01-31 00:00:00.000000000','00000000000000000000000000000000','0000000000000002','','','mcpcert run','Internal','mcpcert',{'service.name':'mcpcert'},'github.com/mcpcert/mcpcert','',{'gen_ai.agent.name':'shop','gen_ai.agent.version':'v1','gen_ai.conversation.id':'imported','mcpcert.task':'12','mcpcert.source':'live','mcpcert.note.kind':'run'},0,'Unset','',[],[],[],[],[],[],[],'note','run','shop','v1','imported','12','live','',true,false,false,0,'','','',false,'','','','','','unknown','unknown','unknown','','unknown','unknown','','','','',false,'','','',0,0,0,0,'',false,'',false,'{"imported":true}',17,NULL,NULL,true,202788555784816093469792545315884105730,329280899428176933009023764364224492057,14192845671152547965008682957846209274,'2026-12-25 13:24:14',false,998188752828942046),
('2026-01-31 00:00:00.000000000','00000000000000000000000000000000','0000000000000002','','','tools/call get','Client','mcpcert',{'service.name':'mcpcert'},'github.com/mcpcert/mcpcert','',{'gen_ai.agent.name':'shop','gen_ai.agent.version':'v1','gen_ai.conversation.id':'imported','mcpcert.source':'live','mcp.method.name':'tools/call','gen_ai.operation.name':'execute_tool','gen_ai.tool.name':'get','mcpcert.position':'3','mcpcert.untimed':'true','mcpcert.outcome':'ok'},0,'Unset','',[],[],[],[],[],[],[],'imported','','shop','v1','imported','','live','',false,false,true,0,'tools/call','get','',false,'','','','','','unknown','unknown','unknown','','unknown','unknown','ok','','','',false,'','','',0,1769817600000000000,3,0,'',false,'',false,'',0,NULL,NULL,false,3,329280899428176933009023764364224492057,9793434552674413135932152870575131393,'2026-12-25 13:24:14',false,9223372036854776114);
INSERT INTO fixture.certificates VALUES
('c','shop','v1','2026-01-31 00:00:00.000000000','fail',['live'],'{}',18444945868654986228);
