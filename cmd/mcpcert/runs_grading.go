package main

import (
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

const suiteUsage = "grade against the tasks in this `FILE` (default: the agent's suite in mcpcert.yaml)"

// graders grades each run under its own agent's settings, and reads each suite once.
type graders struct {
	config  *config
	keys    redact.Keys
	given   *suite.Suite // by --suite, for every agent
	suites  map[string]*suite.Suite
	byAgent map[string]grade.Grader
}

// newGraders reads the suite that was given at once, so that a bad one is an error even where there is no run.
func (a *app) newGraders(suitePath string) (g *graders, err error) {
	g = &graders{
		config: a.config, keys: a.gradingKeys(), suites: map[string]*suite.Suite{}, byAgent: map[string]grade.Grader{},
	}
	if suitePath != "" {
		g.given, err = suite.Load(suitePath)
	}
	return g, err
}

func (g *graders) grade(run *telemetry.Run) (grade.Grade, error) {
	grader, err := g.of(run.Agent)
	if err != nil {
		return grade.Grade{}, err
	}
	return grader.Grade(run), nil
}

func (g *graders) of(agent string) (grade.Grader, error) {
	grader, known := g.byAgent[agent]
	if !known {
		settings := g.config.forAgent(agent)
		tasks, err := g.suite(settings.Suite)
		if err == nil {
			err = settings.Rules.Compile()
		}
		if err != nil {
			return grader, err
		}
		grader = settings.Grader(tasks)
		grader.Keys = g.keys
		g.byAgent[agent] = grader
	}
	return grader, nil
}

func (g *graders) suite(configured string) (tasks *suite.Suite, err error) {
	if g.given != nil || configured == "" {
		return g.given, nil
	}
	if g.suites[configured] == nil {
		g.suites[configured], err = suite.Load(configured)
	}
	return g.suites[configured], err
}
