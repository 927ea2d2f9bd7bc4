package leavers

import (
	"fmt"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/intake"
)

// ShowHandover prints what a handover has come to, and fails if it left anything out.
func ShowHandover(shell *cli.Shell, leaver, heir keys.Address, done hosted.Handed) error {
	lines := []string{fmt.Sprintf("copied %s to the folder %s of %s; %d were there already", cli.Count(done.Imported, "message"), leaver.Name(), heir, done.Present)}
	for _, name := range done.Targets {
		lines = append(lines, fmt.Sprintf("%s now owns %s", heir, name))
	}
	err := cli.Print(shell, struct {
		From keys.Address `json:"from"`
		To   keys.Address `json:"to"`
		intake.Totals
		Targets []string `json:"targets"`
	}{leaver, heir, done.Totals, append([]string{}, done.Targets...)}, lines...)
	if err == nil && done.Failed > 0 {
		return fmt.Errorf("%s could not be handed over, and would go with the account; mend the cause, and run this again", cli.Count(done.Failed, "thing"))
	}
	shell.Notef("Mail to %s still goes to that account. To send it to %s instead: umsd user rm %s && umsd address add %[3]s --to %[2]s", leaver, heir.Name(), leaver.Name())
	return err
}
