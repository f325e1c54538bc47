package model

import (
	"math"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// price is what a million tokens cost.
type price struct{ input, output float64 }

// DecodeYAML implements yamlfile.Decoder.
func (p *price) DecodeYAML(n *yamlfile.Node) error {
	written := struct {
		Input  float64 `yaml:"input"`
		Output float64 `yaml:"output"`
	}{-1, -1}
	if err := n.Decode(&written); err != nil {
		return err
	}
	if !(written.Input >= 0 && written.Output >= 0) || math.IsInf(written.Input+written.Output, 0) {
		return n.Errorf("price needs input and output, each 0 or more for a million tokens, such as {input: 3, output: 15}")
	}
	*p = price{written.Input, written.Output}
	return nil
}

func (p *price) of(used Usage) *float64 {
	if p == nil {
		return nil
	}
	return new((p.input*float64(used.Input) + p.output*float64(used.Output)) / 1e6)
}
