package grade

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// slip is one wrong value in a call. With no got, the wanted value was left out; with no want, got is one too many.
type slip struct{ want, got flow.Value }

// slipsOf pairs what is wrong in a call with what should have been there.
func slipsOf(differences []match.Difference) (slips []slip) {
	for _, d := range differences {
		key, _, _ := strings.Cut(d.Path[strings.LastIndex(d.Path, ".")+1:], "[")
		wanted, got := flow.Values(key, d.Want), flow.Values(key, d.Got)
		if strings.Contains(d.Want, `"$regex"`) || strings.Contains(d.Want, `"$range"`) {
			continue // it wants no one value
		}
		wanted, got = without(wanted, got), without(got, wanted)
		for _, value := range got {
			s := slip{got: value}
			if i := slices.IndexFunc(wanted, func(w flow.Value) bool { return w.Key == value.Key }); i >= 0 {
				s.want = wanted[i]
				wanted = slices.Delete(wanted, i, i+1)
			}
			slips = append(slips, s)
		}
		if len(got) == 0 && len(wanted) > 0 {
			slips = append(slips, slip{want: wanted[0]})
		}
	}
	return slips
}

func without(values, others []flow.Value) []flow.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v flow.Value) bool {
		return slices.ContainsFunc(others, func(o flow.Value) bool { return o.Key == v.Key && o.Text == v.Text })
	})
}

// diagnosis gives faults of wrong values the type that says where the values came from.
type diagnosis struct {
	*flow.Record
	calls []call
	roles []Role
	roots map[[2]string]CallNumber // the call that first put one id in another's place
}

// diagnose returns the reading's faults, each with its most telling type and without those that follow from another.
func (r *reading) diagnose(record *flow.Record, roles []Role) (faults []Fault) {
	d := diagnosis{Record: record, calls: r.calls, roles: roles, roots: map[[2]string]CallNumber{}}
	for _, fault := range r.faults {
		call := int(fault.Call) - 1
		if differences := r.wrongValues[call]; fault.Type == InvalidArguments && differences != nil {
			slips := slipsOf(differences)
			if roles[call].FollowsFrom = d.rootOf(call, slips); roles[call].FollowsFrom > 0 {
				continue
			}
			d.retype(&fault, call, slips)
		}
		faults = append(faults, fault)
	}
	for i := range faults {
		if faults[i].Type == EntityMixup || faults[i].Type == UnretrievedData {
			faults[i].Message += consequences(roles, faults[i].Call)
		}
	}
	return faults
}

func consequences(roles []Role, root CallNumber) string {
	var calls []string
	for i, role := range roles {
		if role.FollowsFrom == root {
			calls = append(calls, strconv.Itoa(i+1))
		}
	}
	switch len(calls) {
	case 0:
		return ""
	case 1:
		return "; call " + calls[0] + " follows from it"
	}
	return "; calls " + wording.List(calls, 5) + " follow from it"
}

// rootOf finds the earlier fault that explains a call: it swapped the same ids, or led to all the wrong values.
func (d *diagnosis) rootOf(call int, slips []slip) (root CallNumber) {
	for _, s := range slips {
		if root := d.roots[[2]string{s.want.Text, s.got.Text}]; root > 0 {
			return root
		}
	}
	for _, s := range slips {
		suppliers := d.Suppliers(s.got.Text, call)
		if len(suppliers) == 0 || !s.got.IsID() {
			return 0
		}
		if root = d.blamedFor(suppliers[0]); root == 0 {
			return 0
		}
	}
	return root
}

func (d *diagnosis) blamedFor(call int) CallNumber {
	for _, root := range d.roots {
		if int(root) == call+1 {
			return root
		}
	}
	return d.roles[call].FollowsFrom
}

// byWeight are the types that a slip can have, the most telling first.
var byWeight = []FaultType{EntityMixup, UnretrievedData, LostConstraint, MisreadData, MissedField}

func (d *diagnosis) retype(fault *Fault, call int, slips []slip) {
	best := len(byWeight)
	for _, s := range slips {
		kind, why := d.explain(call, s)
		if kind == EntityMixup || kind == UnretrievedData {
			d.roots[[2]string{s.want.Text, s.got.Text}] = fault.Call
		}
		if weight := slices.Index(byWeight, kind); weight >= 0 && weight < best {
			best, fault.Type, fault.Message = weight, kind, d.calls[call].name()+" "+why
		}
	}
}

// explain returns the type of a slip and what shows it, or nothing.
func (d *diagnosis) explain(call int, s slip) (FaultType, string) {
	want, got := s.want.Text, s.got.Text
	key := fmt.Sprintf("%.60s", cmp.Or(s.got.Key, s.want.Key))
	switch wanted := d.origin(want, call); {
	case got == "" && s.want.IsID() && wanted.call > 0:
		return MissedField, fmt.Sprintf("left %.80s out of %s, though call %d returned it", want, key, wanted.call)
	case d.mixesUp(call, s):
		return EntityMixup, fmt.Sprintf("was called on another entity: %s %.80s, not %.80s", key, got, want)
	case (s.got.IsID() || flow.IsAddress(got)) && d.Unsupplied(got, call):
		return UnretrievedData, fmt.Sprintf("was given %s %.80s, which no result or user supplied", key, got)
	case s.got.IsID() || !telling(want) || strings.EqualFold(want, got):
	case wanted.user && (got == "" || !d.Said(got, call)):
		return LostConstraint, fmt.Sprintf("was not given the %s that the user had named: %.80q", key, want)
	case wanted.call > 0 && got == "":
		return MissedField, fmt.Sprintf("was given no %s, though call %d returned it", key, wanted.call)
	case wanted.call > 0 && telling(got) && d.origin(got, call) == origin{call: wanted.call}:
		return MisreadData, fmt.Sprintf("took %s %.80q from call %d, where %.80q was meant", key, got, wanted.call, want)
	}
	return "", ""
}

// mixesUp reports whether one id stands for another that names something too: it was supplied, or else the server
// took it while the agent had the right one or may have had it.
func (d *diagnosis) mixesUp(call int, s slip) bool {
	want, got := s.want.Text, s.got.Text
	if !s.got.IsID() || !s.want.IsID() || strings.Contains(strings.ToLower(want), strings.ToLower(got)) &&
		flow.Shape(want) != flow.Shape(got) || strings.EqualFold(want, got) { // misspelt, and no other's
		return false
	}
	return d.origin(got, call) != origin{} ||
		d.calls[call].Outcome == telemetry.OK && (!d.Unsupplied(got, call) || !d.Unsupplied(want, call))
}

// origin is who had given the agent a value.
type origin struct {
	user bool
	call CallNumber // the first whose result held it
}

func (d *diagnosis) origin(value string, moment int) origin {
	o := origin{user: d.Said(value, moment)}
	if suppliers := d.Suppliers(value, moment); len(suppliers) > 0 {
		o.call = CallNumber(suppliers[0] + 1)
	}
	return o
}

// telling reports whether a value is long enough not to turn up by chance, as "no" or 2 would.
func telling(value string) bool {
	_, err := strconv.ParseFloat(value, 64)
	return len(value) > 3 || len(value) == 3 && err == nil
}
