package mesh

import (
	"context"
	"strings"
)

// External names a NATS cluster that someone else runs.
type External struct {
	URLs []string
}

func (m *Mesh) attach(context.Context) error {
	return m.connect(strings.Join(m.config.External.URLs, ","))
}
