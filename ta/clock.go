package ta

import (
	"context"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func (a *Agent) clock(context.Context, caller, wire.Nothing) (tism.Time, error) { return a.now(), nil }
