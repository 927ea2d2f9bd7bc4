package leavers

import (
	"context"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// WarnOfOwnTargets says what becomes of the shared targets of a user who has been disabled,
// since nobody is asked to rotate those.
func WarnOfOwnTargets(ctx context.Context, shell *cli.Shell, agent wire.Caller, name keys.Name) {
	has, err := wire.Appraise.Call(ctx, agent, name)
	switch owned := cli.Count(has.Shared, "target"); {
	case err != nil:
		shell.Notef("The targets that they own could not be counted: %v", err)
	case has.Shared == 0:
	case has.Hosted:
		shell.Notef("They own %s that others use, which `umsd user handover %s --to OTHER` gives to a colleague.", owned, name)
	default:
		shell.Notef("They own %s that others use, and their keys still open those from any other server: tell the members to go on elsewhere.", owned)
	}
}
