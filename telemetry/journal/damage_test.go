package journal

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/telemetry"
)

// sample is a segment of the tool calls 0 to 4, with a ping, 9, after the second. The offsets are of its frames,
// and of its end.
func sample() (data []byte, offsets []int) {
	calls := int64(0)
	for _, n := range []int{0, 1, 9, 2, 3, 4} {
		c := newCall(n)
		if n == 9 {
			c.Method = "ping"
		} else {
			calls++
		}
		frame := appendCall(nil, c)
		stamp(frame, calls)
		offsets, data = append(offsets, len(data)), append(data, frame...)
	}
	return data, append(offsets, len(data))
}

func plant(t testing.TB, name string, data []byte) (dir string) {
	dir = t.TempDir()
	folder := filepath.Join(dir, folderName("dead", []Destination{store}))
	must(t, os.Mkdir(folder, privateDir))
	must(t, os.WriteFile(filepath.Join(folder, name), data, privateFile))
	return dir
}

func TestCorruptions(t *testing.T) {
	t.Parallel()
	whole, at := sample()
	set := func(offset int, with ...byte) []byte {
		data := slices.Clone(whole)
		copy(data[offset:], with)
		return data
	}
	length := func(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }
	for _, test := range []struct {
		name     string
		data     []byte
		unsealed bool
		survive  string
		lost     int64
		offset   int
	}{
		{name: "first magic", data: set(0, 'x'), survive: "1 9 2 3 4", lost: 1},
		{name: "version raised", data: set(3, 2), survive: "1 9 2 3 4", lost: 1},
		{name: "huge length", data: set(at[1]+lengthAt, 255, 255, 255, 255), survive: "0 9 2 3 4", lost: 1, offset: at[1]},
		{
			name: "length swallows the next record", data: set(at[3]+lengthAt, length(at[5]-at[3]-headerSize)...),
			survive: "0 1 9 3 4", lost: 1, offset: at[3],
		},
		{name: "count", data: set(at[3]+callsAt, 200), survive: "0 1 9 3 4", lost: 1, offset: at[3]},
		{name: "a record that is no tool call", data: set(at[2]+30, 0xee), survive: "0 1 2 3 4", offset: at[2]},
		{
			name: "zeroed across three", data: set(at[2]-1, make([]byte, at[3]-at[2]+2)...),
			survive: "0 3 4", lost: 2, offset: at[1],
		},
		{name: "magic in a record", data: set(at[4]+30, []byte(magic)...), survive: "0 1 9 2 4", lost: 1, offset: at[4]},
		{name: "cut between records", data: whole[:at[4]], survive: "0 1 9 2", lost: 2, offset: at[4]},
		{name: "emptied", data: nil, lost: 5},
		{name: "all zeros", data: make([]byte, len(whole)), lost: 5},
		{name: "unsealed, torn header", data: whole[:at[5]+7], unsealed: true, survive: "0 1 9 2 3", lost: 1, offset: at[5]},
		{name: "unsealed, torn record", data: whole[:at[6]-1], unsealed: true, survive: "0 1 9 2 3", lost: 1, offset: at[5]},
		{
			name: "unsealed, two gone", data: set(at[3], make([]byte, at[5]-at[3])...), unsealed: true,
			survive: "0 1 9 4", lost: 2, offset: at[3],
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			name := sealedName{"000000001", 5, int64(len(whole)), []Destination{store}}.String()
			if test.unsealed {
				name = "000000001" + openSuffix
			}
			dir := plant(t, name, test.data)
			got := ship(t, dir)
			if got.ids() != test.survive || got.totals().Lost != test.lost {
				t.Errorf("calls %q and %d lost, want %q and %d", got.ids(), got.totals().Lost, test.survive, test.lost)
			}
			if len(got.damage) != 1 || got.damage[0].Offset != int64(test.offset) || filepath.Ext(got.damage[0].Path) != ".seg" {
				t.Errorf("damage %s, want one at %d", cmp.Diff([]*Damage(nil), got.damage), test.offset)
			}
			wantEmpty(t, dir)
		})
	}
}

func interpret(t testing.TB, data []byte, size int) *shipment {
	segment := Segment{Writer: "dead", name: sealedName{stem: "1", calls: 5, size: int64(size)}}
	var got shipment
	batch, damage := segment.interpret(data, time.Unix(1, 0))
	got.add(t, batch, damage)
	return &got
}

func TestDamageAtAnyByteLosesOnlyItsRecord(t *testing.T) {
	t.Parallel()
	whole, at := sample()
	all := interpret(t, whole, len(whole)).calls
	check := func(what string, offset int, data []byte, record int, want []telemetry.Call) {
		got := interpret(t, data, len(whole))
		lost := 5 - (&contents{Batch: telemetry.Batch{Calls: want}}).toolCalls()
		if !slices.Equal(got.calls, want) || got.totals().Lost != lost {
			t.Fatalf("%s at %d: calls %q and %d lost, want %d and %d",
				what, offset, got.ids(), got.totals().Lost, len(want), lost)
		}
		if len(got.damage) != 1 || got.damage[0].Offset != int64(at[record]) {
			t.Fatalf("%s at %d: damage %v, want one at %d", what, offset, got.damage, at[record])
		}
	}
	for record := range all {
		for offset := at[record]; offset < at[record+1]; offset++ {
			check("cut", offset, whole[:offset], record, all[:record])
			for bit := range 8 {
				data := slices.Clone(whole)
				data[offset] ^= 1 << bit
				check("flip", offset, data, record, slices.Delete(slices.Clone(all), record, record+1))
			}
		}
	}
}

func TestALossNamesTheReleasesAroundIt(t *testing.T) {
	t.Parallel()
	whole, at := sample()
	got := interpret(t, whole[:at[1]], len(whole))
	if len(got.reports) != 2 || got.reports[0].Agent != "" || got.reports[0].Lost != 4 ||
		got.reports[1].Release != "v7" || got.reports[1].Writer != got.reports[0].Writer {
		t.Errorf("reports: %+v", got.reports)
	}
	if again := interpret(t, whole[:at[1]], len(whole)); !slices.Equal(got.reports, again.reports) {
		t.Errorf("a second reading gives other reports: %+v", again.reports)
	}
}

// FuzzRead puts any bytes before a sound segment, as they are and as the record of a sound frame.
func FuzzRead(f *testing.F) {
	whole, at := sample()
	f.Add(whole)
	f.Add(whole[headerSize:at[1]])
	f.Add(whole[:at[2]+5])
	f.Add(bytes.Repeat([]byte(magic), 9))
	want := decode(whole).Calls
	f.Fuzz(func(t *testing.T, junk []byte) {
		framed := stamped(append(make([]byte, headerSize), junk...))
		for _, data := range [][]byte{slices.Concat(junk, whole), slices.Concat(framed, whole)} {
			segment := Segment{name: sealedName{size: int64(len(data))}}
			got, damage := segment.interpret(data, time.Time{})
			if n := len(got.Calls); n < len(want) || !slices.Equal(got.Calls[n-len(want):], want) {
				t.Fatalf("the sound records did not all survive: %+v", got.Calls)
			}
			if damage != nil && damage.Offset+damage.Bytes > int64(len(data)-len(whole)) {
				t.Fatalf("the damage reaches into the sound records: %+v", damage)
			}
		}
	})
}
