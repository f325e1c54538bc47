package agent

import "github.com/mcpcert/mcpcert/certify/model"

// User is a model that plays the user of one trial.
type User struct {
	Model model.Client
	Brief string
}
