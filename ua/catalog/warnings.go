package catalog

import "errors"

// warnings tells of each trouble once, for as long as it lasts.
type warnings struct {
	warn func(error)
	told map[string]bool
}

// report takes all the troubles that there are now.
func (w *warnings) report(troubles ...string) {
	now := map[string]bool{}
	for _, text := range troubles {
		if now[text] = true; !w.told[text] && w.warn != nil {
			w.warn(errors.New(text))
		}
	}
	w.told = now
}
