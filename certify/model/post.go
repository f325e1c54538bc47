package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// longestAnswer is far more than any model may write.
const longestAnswer = 64 << 20

// route is the one address that an API is asked at.
type route struct {
	url    string
	header http.Header
}

// refusalError is the body of an answer whose status is not one of success.
type refusalError []byte

func (refusalError) Error() string { return "the request was refused" }

// post sends asked as JSON, and reads the answer. The response is nil if none came, and its body is closed.
func (r route) post(ctx context.Context, asked, answer any) (*http.Response, error) {
	body, err := json.Marshal(asked)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = r.header.Clone()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "mcpcert")
	// A redirect would take the key and the data to a place that the user never named.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return response, readAnswer(response, answer)
}

func readAnswer(response *http.Response, answer any) error {
	if response.StatusCode >= http.StatusMultipleChoices {
		const enough = 64 << 10
		body, _ := io.ReadAll(io.LimitReader(response.Body, enough)) // the status says the most
		return refusalError(body)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer+1))
	if err != nil {
		return err
	} else if len(body) > longestAnswer {
		return fmt.Errorf("it is over %d MiB", longestAnswer>>20)
	}
	return decodeLoosely(body, answer)
}

// decodeLoosely leaves a field of another type empty, since servers that imitate an API differ in the details.
func decodeLoosely(text []byte, into any) error {
	err := json.NewDecoder(bytes.NewReader(text)).Decode(into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}
