package choice

import (
	"fmt"
	"slices"
	"strings"
)

// Model is a way of choosing.
type Model uint8

// The models.
const (
	// ReadyTime takes the peer that would finish first, given what it owes already.
	ReadyTime Model = iota
	// Priced takes the peer with the lowest weighted sum of criteria.
	Priced
	// Priority takes the first available peer in the user's list, then goes by ready time.
	Priority
	// Random takes any available peer, each as likely as another.
	Random
)

// Preset is a set of weights for the priced model.
type Preset uint8

// The presets.
const (
	// Same weighs all criteria alike.
	Same Preset = iota
	// Quickest weighs only round trip and transfer time.
	Quickest
	// Reliable weighs only failures and bad chunks.
	Reliable
	// Balancing weighs only the load that a peer has now.
	Balancing
	// Disabled weighs nothing, which leaves the choice to chance.
	Disabled
)

var (
	modelNames  = []string{"ready-time", "priced", "priority", "random"}
	presetNames = []string{"same", "quickest", "reliable", "balancing", "disabled"}
)

func (m Model) String() string  { return modelNames[m] }
func (p Preset) String() string { return presetNames[p] }

// UnmarshalText reads what String writes.
func (m *Model) UnmarshalText(text []byte) error { return parse(m, modelNames, string(text)) }

// UnmarshalText reads what String writes.
func (p *Preset) UnmarshalText(text []byte) error { return parse(p, presetNames, string(text)) }

func parse[T Model | Preset](into *T, names []string, text string) error {
	i := slices.Index(names, text)
	if i < 0 {
		return fmt.Errorf("%.80q is not known; write one of %s", text, strings.Join(names, ", "))
	}
	*into = T(i)
	return nil
}
