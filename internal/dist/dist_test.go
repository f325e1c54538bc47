package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unpack(name string, archive []byte) (listing []string) {
	add := func(name string, info os.FileInfo, content io.Reader) {
		listing = append(listing, fmt.Sprintf("%s %v %d %s", name, info.Mode(), info.ModTime().Unix(), must(io.ReadAll(content))))
	}
	if strings.HasSuffix(name, ".zip") {
		for _, f := range must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))).File {
			add(f.Name, f.FileInfo(), must(f.Open()))
		}
		return listing
	}
	files := tar.NewReader(must(gzip.NewReader(bytes.NewReader(archive))))
	for header, err := files.Next(); err == nil; header, err = files.Next() {
		add(header.Name, header.FileInfo(), files)
	}
	return listing
}

func TestArchivesHoldTheFilesAndNothingOfTheBuilder(t *testing.T) {
	files := []file{{"mcpcert", []byte("stub"), true}, {"docs/a.md", []byte("text"), false}}
	for system, suffix := range map[string]string{"darwin": ".tar.gz", "windows": ".zip"} {
		folder := "mcpcert_v1_" + system + "_arm64"
		name, archive, err := platform{system, "arm64"}.pack("v1", files)
		if err != nil || name != folder+suffix {
			t.Fatalf("got %s, %v", name, err)
		}
		want := []string{folder + "/mcpcert -rwxr-xr-x 946684800 stub", folder + "/docs/a.md -rw-r--r-- 946684800 text"}
		if got := unpack(name, archive); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoticesCoverWhatIsLinked(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"LICENSE.md", "used/GO-LICENSE", "used/deep/license.go", "unused/LICENSE"} {
		path := filepath.Join(dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte("terms"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := string(must(writeNotices(map[string]module{"m v1": {dir, []string{dir, filepath.Join(dir, "used", "deep")}}})))
	const want = "\n======== m v1: LICENSE.md\n\nterms\n======== m v1: used/GO-LICENSE\n\nterms"
	if _, rest, _ := strings.Cut(got, "\n"); rest != want {
		t.Errorf("got %q", got)
	}
	bare := t.TempDir()
	if _, err := writeNotices(map[string]module{"m v1": {bare, []string{bare}}}); err == nil {
		t.Error("a module with no licence was let through")
	}
}

func TestBadArgumentsAreRefusedBeforeAnyBuild(t *testing.T) {
	for says, args := range map[string][]string{
		"the version":   {"v1 -X other", "linux/amd64"},
		`"macos/arm64"`: {"v1", "linux/amd64", "macos/arm64"},
		"no platform":   {"v1"},
	} {
		if err := release(t.TempDir(), args[0], args[1:]); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("%q: %v, want %s", args, err, says)
		}
	}
}
