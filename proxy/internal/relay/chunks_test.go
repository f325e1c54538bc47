package relay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

// drawChunks makes a body in chunks, which may be malformed or cut short.
func drawChunks(random *rand.Rand) string {
	pick := func(usual string, odd ...string) string {
		if random.IntN(12) > 0 {
			return usual
		}
		return odd[random.IntN(len(odd))]
	}
	sizeLine := func(size int) string {
		form := pick("%x", "%X", "000%x", "%x;a=b", `%x;a="b;c"`, "%x \t", " %x", "+%x", "-%x", "0x%x", "%x_0", "%x\r",
			"%017x", "g%x", "%.0s", "ffffffffffffffff%.0s", "%x;"+strings.Repeat("a", 5000))
		return strings.Split(fmt.Sprintf(form, size), "%!")[0] + pick("\r\n", "\n", "\r")
	}
	var body strings.Builder
	for range random.IntN(4) {
		data := strings.Repeat(pick("data: 1\n\n", "\r\n", "0\r\n\r\n"), 1+random.IntN(1+random.IntN(2)*999))
		body.WriteString(sizeLine(len(data)) + data + pick("\r\n", "\n", "", "x\r\n"))
	}
	body.WriteString(sizeLine(0) + pick("", "Sum: 1\r\n", "A: 1\r\nB: 2\r\n", "no field\r\n") + "\r\n")
	if random.IntN(12) == 0 {
		return body.String()[:random.IntN(body.Len())]
	}
	return body.String() + "next"
}

func cutAtRandom(random *rand.Rand, text string) (pieces []string) {
	for most := 1 + random.IntN(1+random.IntN(2)*9000+20); text != ""; {
		n := min(1+random.IntN(most), len(text))
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return pieces
}

// libraryReads returns what net/http makes of the chunks: the data, and the rest of the reading unless it failed.
func libraryReads(t *testing.T, chunks string) (data, rest string) {
	in := bufio.NewReader(strings.NewReader("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks))
	response, err := http.ReadResponse(in, nil) //nolint:bodyclose // it is a string
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	if unread, _ := io.ReadAll(in); err == nil {
		rest = fmt.Sprintf("%v %q", response.Trailer, unread)
	}
	return string(body), rest
}

// readsAsTheLibrary reports whether the body was whole.
func readsAsTheLibrary(t *testing.T, chunks string, random *rand.Rand) bool {
	t.Helper()
	var trailer http.Header
	l := newLink(&script{pieces: cutAtRandom(random, chunks), stalls: random.IntN(2) == 0})
	body, err := io.ReadAll(&chunkedBody{link: l, trailer: &trailer})
	var rest string
	if unread, _ := io.ReadAll(l.in); err == nil {
		rest = fmt.Sprintf("%v %q", trailer, unread)
	}
	if wantData, wantRest := libraryReads(t, chunks); string(body) != wantData || rest != wantRest {
		t.Fatalf("of %.300q: got %d bytes and %s (%v), want %d and %s", chunks, len(body), rest, err, len(wantData), wantRest)
	}
	return err == nil
}

func TestChunksAreReadAsNetHTTPReadsThem(t *testing.T) {
	random, whole := rand.New(rand.NewPCG(3, 4)), 0
	const bodies = 5000
	for range bodies {
		if readsAsTheLibrary(t, drawChunks(random), random) {
			whole++
		}
	}
	if whole < bodies/3 || whole > bodies*9/10 {
		t.Errorf("%d bodies of %d were whole", whole, bodies)
	}
}

func FuzzChunks(f *testing.F) {
	f.Add("5\r\nfirst\r\nA;x=1\r\nand second\r\n0\r\nSum: 1\r\n\r\n", uint64(1))
	// net/http refuses a space before an extension, a chunk of exabytes, and a trailer that is long or has a bare LF.
	allowedOnlyHere := regexp.MustCompile(`[ \t];|(?i:[4-9a-f][0-9a-f]{15})|(?s:0[^\n]*\r\n(.*[^\r])?\n)`)
	f.Fuzz(func(t *testing.T, chunks string, seed uint64) {
		if len(chunks) < 4000 && !allowedOnlyHere.MatchString(chunks) {
			readsAsTheLibrary(t, chunks, rand.New(rand.NewPCG(seed, 0)))
		}
	})
}

func TestATrailerIsBounded(t *testing.T) {
	l := newLink(&script{pieces: []string{"0\r\nSum: " + strings.Repeat("1", 2*maxHead) + "\r\n\r\n"}})
	if _, err := io.ReadAll(&chunkedBody{link: l, trailer: new(http.Header)}); err == nil {
		t.Error("a trailer of twice the limit was read")
	}
}

func TestALongChunkIsGatheredOnAnyConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		record := strings.Repeat("x", 16<<10) // which is the most that TLS gives at a time
		l := newLink(&script{pieces: append([]string{"fffff\r\n"}, slices.Repeat([]string{record}, 20)...)})
		if n, err := (&chunkedBody{link: l}).Read(make([]byte, wideSize)); n != wideSize {
			t.Errorf("the first piece has %d bytes: %v", n, err)
		}
	})
}

func TestSpaceMayComeBeforeAnExtension(t *testing.T) { // RFC 9112 allows it, though net/http does not
	l := newLink(&script{pieces: []string{"2 ;a=b\r\nhi\r\n0\r\n\r\n"}})
	if body, err := io.ReadAll(&chunkedBody{link: l}); string(body) != "hi" || err != nil {
		t.Errorf("got %q: %v", body, err)
	}
}

func TestNoDataIsHeldBackWhereverTheServerStalls(t *testing.T) {
	const chunks = "5\r\nfirst\r\n10;x\r\nsecond and third\r\n0\r\nSum: 1\r\n\r\n"
	for stall := 1; stall < len(chunks); stall++ {
		l := newLink(&script{pieces: []string{chunks[:stall], chunks[stall:]}, stalls: true})
		var given, givenAtStall []byte
		l.beforeRead = func() error {
			givenAtStall = given // the last wait is the stall
			return nil
		}
		body, buffer := chunkedBody{link: l, trailer: new(http.Header)}, make([]byte, 100)
		var err error
		for n := 0; err == nil; given = append(given, buffer[:n]...) {
			n, err = body.Read(buffer)
		}
		if sent, _ := libraryReads(t, chunks[:stall]); string(givenAtStall) != sent {
			t.Errorf("after %q, only %q was given", chunks[:stall], givenAtStall)
		}
		if !errors.Is(err, io.EOF) || string(given) != "firstsecond and third" {
			t.Errorf("with a stall after %q, the body is %q: %v", chunks[:stall], given, err)
		}
	}
}
