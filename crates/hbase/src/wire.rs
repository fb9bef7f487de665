//! The protobuf messages in use, with only the fields that we set or read.
//!
//! They are written out so that building needs no `protoc`. The schema is proto2: a `required` field is sent even when
//! it is zero, and an `optional` one often means something other than zero when absent.

use bytes::Bytes;

macro_rules! messages {
    ($($message:ident { $($tag:tt $label:tt $kind:tt $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, PartialEq, prost::Message)]
        pub struct $message { $(#[prost($kind, $label, tag = $tag)] pub $field: $type),* }
    )*};
}

// Connection and framing.
messages! {
    Empty {}
    UserInformation { 1 required string effective_user: String }
    VersionInfo {
        1 required string version: String,
        2 required string url: String,
        3 required string revision: String,
        4 required string user: String,
        5 required string date: String,
        6 required string source_checksum: String,
    }
    ConnectionHeader {
        1 required message user: UserInformation,
        2 required string service: String,
        3 required string cell_block_codec: String,
        5 required message version: VersionInfo,
    }
    CellBlockMeta { 1 required uint32 length: u32 }
    RequestHeader {
        1 required uint32 call_id: u32,
        3 required string method: String,
        4 required bool has_request: bool,
        5 optional message cell_block: Option<CellBlockMeta>,
        7 required uint32 timeout_millis: u32,
    }
    ExceptionResponse {
        1 required string class: String,
        2 required string stack_trace: String,
        5 required bool do_not_retry: bool,
    }
    ResponseHeader {
        1 required uint32 call_id: u32,
        2 optional message exception: Option<ExceptionResponse>,
    }
}

// Tables, regions and servers.
messages! {
    TableName { 1 required bytes namespace: Vec<u8>, 2 required bytes qualifier: Vec<u8> }
    ServerName { 1 required string host: String, 2 required uint32 port: u32 }
    ServerNode { 1 required message server: ServerName }
    TableState { 1 required int32 state: i32 }
    ClusterId { 1 required string id: String }
    RegionInfo {
        1 required uint64 id: u64,
        3 required bytes start_key: Vec<u8>,
        4 required bytes end_key: Vec<u8>,
        5 required bool offline: bool,
        6 required bool split: bool,
        7 required int32 replica_id: i32,
    }
    RegionSpecifier { 1 required int32 kind: i32, 2 required bytes name: Bytes }
    NameBytesPair { 1 required string name: String, 2 required bytes value: Vec<u8> }
}

impl TableState {
    pub fn is_disabled(&self) -> bool {
        self.state == 1
    }
}

impl RegionSpecifier {
    pub fn named(name: &Bytes) -> Self {
        const FULL_NAME: i32 = 1;
        Self { kind: FULL_NAME, name: name.clone() }
    }
}

// Scans. A filter and a comparator are both a Java class name with a serialized message.
messages! {
    Column { 1 required bytes family: Vec<u8>, 2 repeated bytes qualifiers: Vec<Vec<u8>> }
    Scan {
        1 repeated message columns: Vec<Column>,
        3 required bytes start_row: Vec<u8>,
        4 required bytes stop_row: Vec<u8>,
        5 optional message filter: Option<NameBytesPair>,
        7 required uint32 max_versions: u32,
        8 required bool cache_blocks: bool,
        10 required uint64 max_result_size: u64,
    }
    ScanRequest {
        1 optional message region: Option<RegionSpecifier>,
        2 optional message scan: Option<Scan>,
        3 optional uint64 scanner_id: Option<u64>,
        4 required uint32 number_of_rows: u32,
        5 required bool close_scanner: bool,
        6 optional uint64 next_call_seq: Option<u64>,
        7 required bool handles_partials: bool,
        8 required bool handles_heartbeats: bool,
    }
    ScanResponse {
        2 optional uint64 scanner_id: Option<u64>,
        3 optional bool more_results: Option<bool>,
        7 repeated bool partial_flags: Vec<bool>,
        8 optional bool more_results_in_region: Option<bool>,
        9 required bool heartbeat: bool,
    }
    FilterList { 1 required int32 operator: i32, 2 repeated message filters: Vec<NameBytesPair> }
    KeyOnlyFilter { 1 required bool length_as_value: bool }
    MultipleColumnPrefixFilter { 1 repeated bytes sorted_prefixes: Vec<Vec<u8>> }
    Comparable { 1 required bytes value: Vec<u8> }
    BinaryComparator { 1 required message comparable: Comparable }
    SingleColumnValueFilter {
        1 required bytes family: Vec<u8>,
        2 required bytes qualifier: Vec<u8>,
        3 required int32 operator: i32,
        4 required message comparator: NameBytesPair,
        5 required bool filter_if_missing: bool,
        6 required bool latest_version_only: bool,
    }
}

// Writes.
messages! {
    Mutation {
        1 required bytes row: Bytes,
        2 required int32 kind: i32,
        8 required int32 cell_count: i32,
    }
    Action { 1 required uint32 index: u32, 2 required message mutation: Mutation }
    RegionAction { 1 required message region: RegionSpecifier, 3 repeated message actions: Vec<Action> }
    MultiRequest { 1 repeated message regions: Vec<RegionAction> }
    ActionResult { 1 required uint32 index: u32, 3 optional message exception: Option<NameBytesPair> }
    RegionActionResult {
        1 repeated message actions: Vec<ActionResult>,
        2 optional message exception: Option<NameBytesPair>,
    }
    MultiResponse { 1 repeated message regions: Vec<RegionActionResult> }
}

// The master.
messages! {
    Attribute { 1 required bytes name: Vec<u8>, 2 required bytes value: Vec<u8> }
    FamilySchema { 1 required bytes name: Vec<u8>, 2 repeated message attributes: Vec<Attribute> }
    TableSchema { 1 required message name: TableName, 3 repeated message families: Vec<FamilySchema> }
    TableNames { 1 repeated message names: Vec<TableName> }
    TableSchemas { 1 repeated message schemas: Vec<TableSchema> }
    Namespace { 1 required bytes name: Vec<u8> }
    Namespaces { 1 repeated message namespaces: Vec<Namespace> }
    CreateTableRequest {
        1 required message schema: TableSchema,
        3 required uint64 nonce_group: u64,
        4 required uint64 nonce: u64,
    }
    TableStateRequest {
        1 required message table: TableName,
        2 required uint64 nonce_group: u64,
        3 required uint64 nonce: u64,
    }
    TruncateTableRequest {
        1 required message table: TableName,
        2 required bool preserve_splits: bool,
        3 required uint64 nonce_group: u64,
        4 required uint64 nonce: u64,
    }
    Procedure { 1 optional uint64 id: Option<u64> }
    GenericException { 1 required string class: String, 2 required string message: String }
    ForeignException { 2 required message cause: GenericException }
    ProcedureResult { 1 required int32 state: i32, 5 optional message exception: Option<ForeignException> }
    ClusterStatusRequest { 1 required int32 part: i32 }
    RegionLoad {
        1 required message region: RegionSpecifier,
        4 required uint32 uncompressed_megabytes: u32,
        5 required uint32 file_megabytes: u32,
        6 required uint32 memstore_megabytes: u32,
    }
    ServerLoad { 5 repeated message regions: Vec<RegionLoad> }
    LiveServer { 2 required message load: ServerLoad }
    ClusterStatus { 2 repeated message servers: Vec<LiveServer> }
    ClusterStatusResponse { 1 required message status: ClusterStatus }
}
