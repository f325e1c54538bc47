package proxy

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// gatewayCode is outside the range that JSON-RPC and MCP reserve, so that no client takes it for the server's word.
const gatewayCode = -31502

// gatewayError returns the JSON-RPC error for requests that the server never answered.
func gatewayError(ids [][]byte, batch bool, cause error) []byte {
	message, _ := json.Marshal("mcpcert: " + cause.Error()) // a string always encodes
	if len(ids) == 0 {
		ids = [][]byte{nil}
	}
	var replies [][]byte
	for _, id := range ids {
		if id == nil {
			id = []byte("null")
		}
		replies = append(replies, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`,
			id, gatewayCode, message))
	}
	if !batch {
		return replies[0]
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(replies, []byte{','}))
}
