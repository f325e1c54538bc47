// Package traffic is the benchmarks' MCP client and server. Both work on raw connections with prebuilt bytes, so that
// their own cost hides little of a proxy's.
package traffic

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// The labels of every call.
const (
	Agent     = "bench"
	Release   = "v1"
	Server    = "shop"
	RunLength = 10
)

const protocol = "2025-11-25"

// Tools are the names that the server lists.
var Tools = strings.Fields(`get_order list_orders search_orders update_order get_customer list_customers search_customers
	update_customer get_product list_products search_products update_product get_invoice list_invoices search_invoices
	update_invoice get_ticket list_tickets search_tickets update_ticket`)

// inputSchema is every tool's.
const inputSchema = `{"type":"object","properties":{` +
	`"offset":{"type":"integer","minimum":0,"description":"How many matches to skip"},` +
	`"account":{"type":"string","pattern":"^A[0-9]+$","description":"The account's id"},` +
	`"query":{"type":"string","maxLength":200,"description":"Words to look for"},` +
	`"status":{"type":"string","enum":["open","shipped","closed"],"description":"Only those in this state"},` +
	`"fields":{"type":"array","items":{"type":"string"},"description":"The fields to return"}},` +
	`"required":["account","query"],"additionalProperties":false}`

// ToolList is the server's tools as a JSON array.
func ToolList() string {
	tools := make([]string, len(Tools))
	for i, name := range Tools {
		tools[i] = fmt.Sprintf(`{"name":%q,"description":"Use it to %s of one account.","inputSchema":%s}`,
			name, strings.ReplaceAll(name, "_", " "), inputSchema)
	}
	return "[" + strings.Join(tools, ",") + "]"
}

var words = strings.Fields(`the a of to and in for with was is on that by from after before customer order parcel refund
	invoice warehouse carrier delivery address payment card account support ticket agent replied asked shipped delayed
	returned damaged missing replaced approved declined pending weekly morning Tuesday Friday March Lisbon Toronto Osaka
	boots jacket lamp kettle monitor keyboard cable blue large small second original express standard discount voucher
	balance total tax receipt label tracking number policy within days because although however please confirm note
	key session access price stock supplier café naïve €40 quantity estimate signature door neighbour depot customs`)

// AppendArguments appends the arguments of the nth call. No two calls have the same.
func AppendArguments(b []byte, n int) []byte {
	b = strconv.AppendInt(append(b, `{"offset":`...), int64(n), 10)
	b = strconv.AppendInt(append(b, `,"account":"A`...), int64(100000+n/RunLength*7919%900000), 10)
	b = append(b, `","query":"`...)
	for rest := n * 31; ; rest /= len(words) {
		b = append(b, words[rest%len(words)]...)
		if rest < len(words) {
			return append(b, `","status":"open","fields":["id","total","note"]}`...)
		}
		b = append(b, ' ')
	}
}

// AppendRun appends the id of the nth call's run. Like real ones, the ids come in no order.
func AppendRun(b []byte, n int) []byte {
	const odd = 0x9e3779b97f4a7c15 // so no two runs get the same
	return strconv.AppendUint(append(b, "run-"...), uint64(n/RunLength)*odd, 16)
}

// Tool names the tool of the nth call.
func Tool(n int) string { return Tools[(n*7+n/RunLength)%len(Tools)] }

// Results are the texts that calls are answered with, each a JSON string: prose and JSON by turns.
type Results [][]byte

// NewResults makes 4 MB of different texts of about size bytes. They are the same in every process.
func NewResults(size int) Results {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	results := make(Results, max(4<<20/size, 2))
	for i := range results {
		if i%2 == 0 {
			results[i] = prose(random, size)
		} else {
			results[i] = records(random, size)
		}
	}
	return results
}

// Text is the text that answers the nth call.
func (r Results) Text(n int) []byte { return r[n%len(r)] }

// AppendResult appends the result of the nth call.
func (r Results) AppendResult(b []byte, n int) []byte {
	return append(append(append(b, resultStart...), r.Text(n)...), resultEnd...)
}

const (
	resultStart = `{"content":[{"type":"text","text":`
	resultEnd   = `}]}`
)

func sentence(random *rand.Rand, length int) string {
	picked := make([]string, length)
	for i := range picked {
		picked[i] = words[random.IntN(len(words))]
	}
	return strings.Join(picked, " ")
}

func prose(random *rand.Rand, size int) []byte {
	var text strings.Builder
	for text.Len() < size-80 {
		fmt.Fprintf(&text, "Order W%d: %s.\n", random.IntN(1e7), sentence(random, 6+random.IntN(14)))
	}
	return quote(text.String())
}

func records(random *rand.Rand, size int) []byte {
	var rows []string
	for length := 0; length < size-120; {
		row := fmt.Sprintf(`{"id":"%016x","total":%.2f,"created":"2026-%02d-%02dT%02d:%02d:00Z","paid":%t,"note":"%s"}`,
			random.Uint64(), random.Float64()*900, 1+random.IntN(12), 1+random.IntN(28), random.IntN(24), random.IntN(60),
			random.IntN(2) == 0, sentence(random, 4+random.IntN(8)))
		rows = append(rows, row)
		length += len(row) + strings.Count(row, `"`) + 1
	}
	return quote(`{"items":[` + strings.Join(rows, ",") + `]}`)
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // text always encodes
	return quoted
}
