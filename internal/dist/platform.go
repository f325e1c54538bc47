package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type platform struct{ os, arch string }

func parsePlatforms(names []string) (platforms []platform, err error) {
	for _, name := range names {
		system, arch, _ := strings.Cut(name, "/")
		if !slices.Contains([]string{"linux", "darwin", "windows"}, system) || arch != "amd64" && arch != "arm64" {
			return nil, fmt.Errorf("the platform %q must be linux, darwin or windows, and then /amd64 or /arm64", name)
		}
		platforms = append(platforms, platform{system, arch})
	}
	if len(platforms) == 0 {
		return nil, errors.New("no platform is named, such as PLATFORMS=linux/amd64")
	}
	return platforms, nil
}

// goTool runs go for the platform, whatever the builder's own settings are.
func (p platform) goTool(args ...string) (string, error) {
	return output([]string{
		"GOOS=" + p.os, "GOARCH=" + p.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off",
	}, "go", args...)
}

// build returns the files that differ between platforms.
func (p platform) build(version string) ([]file, error) {
	dir, err := os.MkdirTemp("", "mcpcert-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := file{name: "mcpcert", executable: true}
	if p.os == "windows" {
		binary.name += ".exe"
	}
	path := filepath.Join(dir, binary.name)
	_, err = p.goTool("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -X main.builtVersion="+version,
		"-o", path, program)
	if err != nil {
		return nil, err
	}
	if binary.content, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	notices, err := p.notices()
	return []file{binary, {name: "THIRD-PARTY-NOTICES.txt", content: notices}}, err
}

// pack returns an archive of the kind that the platform's users expect, with the files in a folder of its own name.
func (p platform) pack(version string, files []file) (name string, archive []byte, err error) {
	folder := fmt.Sprintf("mcpcert_%s_%s_%s", version, p.os, p.arch)
	if p.os == "windows" {
		archive, err = packZip(folder, files)
		return folder + ".zip", archive, err
	}
	archive, err = packTar(folder, files)
	return folder + ".tar.gz", archive, err
}
