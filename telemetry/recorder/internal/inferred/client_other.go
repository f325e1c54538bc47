//go:build !linux && !darwin && !windows

package inferred

import "errors"

func inspect(int) (process, error) { return process{}, errors.ErrUnsupported }
