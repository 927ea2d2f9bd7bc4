package filter

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// What [Attrs.Check] allows. Sizes are in bytes.
const (
	MaxAttrs     = 64
	MaxName      = 64
	MaxValue     = 4 << 10
	MaxAttrsSize = 16 << 10
)

// ErrAttrs marks attributes that cannot be published.
var ErrAttrs = errors.New("bad attributes")

// Attrs describes an event or a record. Its keys are names as [FoldName] gives them.
type Attrs map[string]Value

// Names returns the names in order.
func (a Attrs) Names() []string { return slices.Sorted(maps.Keys(a)) }

// Size is the bytes of a's names and text, and eight for each other value.
func (a Attrs) Size() int {
	size := 0
	for name, value := range a {
		size += len(name) + len(value.text)
		if value.kind != KindString {
			size += 8
		}
	}
	return size
}

// Check refuses attributes that are past a bound, lack a value, or have a name
// that no filter could test.
func (a Attrs) Check() error {
	if len(a) > MaxAttrs {
		return fmt.Errorf("%w: there are %d, and the most is %d", ErrAttrs, len(a), MaxAttrs)
	}
	for _, name := range a.Names() {
		switch value := a[name]; {
		case len(name) > MaxName:
			return fmt.Errorf("%w: the name %s… is longer than %d bytes", ErrAttrs, Quote(clip(name, 20)), MaxName)
		case FoldName(name) == "":
			return fmt.Errorf("%w: the name %s has no letter or digit", ErrAttrs, Quote(name))
		case FoldName(name) != name:
			return fmt.Errorf("%w: write the name %s as %s", ErrAttrs, Quote(name), FoldName(name))
		case value.kind == KindNone:
			return fmt.Errorf("%w: %s has no value", ErrAttrs, name)
		case len(value.text) > MaxValue:
			return fmt.Errorf("%w: %s has %d bytes, and the most is %d", ErrAttrs, name, len(value.text), MaxValue)
		}
	}
	if size := a.Size(); size > MaxAttrsSize {
		return fmt.Errorf("%w: together they have %d bytes, and the most is %d", ErrAttrs, size, MaxAttrsSize)
	}
	return nil
}

// String returns NAME=VALUE for each attribute in order, on one line that is
// safe on a terminal.
func (a Attrs) String() string {
	var pairs []string
	for _, name := range a.Names() {
		shown := a[name].String()
		if a[name].kind == KindString {
			shown = Quote(shown)
		}
		if FoldName(name) != name {
			name = Quote(name)
		}
		pairs = append(pairs, name+"="+shown)
	}
	return strings.Join(pairs, " ")
}
