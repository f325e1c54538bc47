package otlp

import "google.golang.org/protobuf/encoding/protowire"

// responseLimit is the most that is read of an answer, as the specification advises.
const responseLimit = 4 << 20

// readPartialSuccess reads an ExportTraceServiceResponse. What is not one says that all went well.
func readPartialSuccess(response []byte) (rejected int64, message string) {
	const partialSuccess, rejectedSpans, errorMessage = 1, 1, 2
	partial, _ := protowire.ConsumeBytes(findField(response, partialSuccess, protowire.BytesType))
	count, _ := protowire.ConsumeVarint(findField(partial, rejectedSpans, protowire.VarintType))
	text, _ := protowire.ConsumeBytes(findField(partial, errorMessage, protowire.BytesType))
	return int64(count), string(text)
}

// findField returns a message from the value of one of its fields on, or nil.
func findField(message []byte, field protowire.Number, kind protowire.Type) []byte {
	for {
		number, found, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == field && found == kind {
			_, _, tag := protowire.ConsumeTag(message)
			return message[tag:]
		}
		message = message[size:]
	}
}
