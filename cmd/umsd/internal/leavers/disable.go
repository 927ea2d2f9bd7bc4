package leavers

import (
	"context"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// WarnOfOwnTargets says what becomes of the shared targets of a user who has been disabled,
// since nobody is asked to rotate those.
func WarnOfOwnTargets(ctx context.Context, shell *cli.Shell, agent wire.Caller, name keys.Name) {
	if has, err := wire.Appraise.Call(ctx, agent, name); err != nil {
		shell.Notef("The targets that they own could not be counted: %v", err)
	} else if warning := steward.OwnTargets(has); warning != "" {
		shell.Notef("%s", warning)
	}
}
