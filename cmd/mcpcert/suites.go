package main

import (
	"os"
	"sync"

	"github.com/mcpcert/mcpcert/certify/suite"
)

// suiteShelf reads a suite again only when its file has changed. The console asks for one at every page.
type suiteShelf struct {
	mu     sync.Mutex
	loaded map[string]shelved
}

type shelved struct {
	file  os.FileInfo
	suite *suite.Suite
}

func (s *suiteShelf) load(path string) (*suite.Suite, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := os.Stat(path)
	if err != nil {
		return suite.Load(path) // which words the error
	}
	// A pipe can be read only once.
	if old, found := s.loaded[path]; found && (!file.Mode().IsRegular() ||
		os.SameFile(old.file, file) && old.file.ModTime().Equal(file.ModTime()) && old.file.Size() == file.Size()) {
		return old.suite, nil
	}
	loaded, err := suite.Load(path)
	if err != nil {
		return nil, err
	}
	if s.loaded == nil {
		s.loaded = map[string]shelved{}
	}
	s.loaded[path] = shelved{file, loaded}
	return loaded, nil
}
