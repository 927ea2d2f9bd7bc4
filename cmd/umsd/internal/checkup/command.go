package checkup

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
)

// Commands has the one method that returns it.
type Commands struct{ *server.Server }

// Doctor returns `umsd doctor`.
func (s Commands) Doctor() *cobra.Command {
	var ports settings.PortFlags
	var recipients settings.Domains
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check DNS, certificates, ports, peers, clock, disk and backups",
		Long: `Checks what the settings use: DNS, certificates, ports, peers, the queue, the clock, the disk and
the last backup. It says how to mend each thing that is wrong, and exits 1 if any is a failure.
It contacts only what the settings, the store, DNS and --to name, sends no message, and waits 20
seconds at most for them. If you give serve its ports as flags, give the same ones here.
JSON: area, check, verdict (ok, skipped, warning or failure), detail and mend.`,
		Example: `  umsd doctor
  umsd doctor --to example.net`,
		Args: cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			own, err := s.Settings()
			if err != nil {
				return err
			}
			ports.Override(&own)
			if len(recipients) > 0 && !own.Sends() {
				return cli.Usagef("--to tries internet mail, which this server does not send; set mx or a smarthost in %s", settings.File)
			}
			patient, err := Patient(own, s.Dir(), func(p *doctor.Patient) error { return s.question(ctx, p) })
			if err != nil {
				return err
			}
			patient.Recipients = recipients.Names()
			findings := doctor.Examine(ctx, patient)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return s.printFindings(findings)
		},
	}
	command.Flags().Var(&recipients, "to", "a domain whose mail server to greet, to see that port 25 is open outwards")
	ports.AddFlags(command)
	return command
}

func (s Commands) printFindings(findings []doctor.Finding) error {
	counts := map[doctor.Verdict]int{}
	for _, f := range findings {
		counts[f.Verdict]++
		lines := []string{fmt.Sprintf("%-8s %-12s %s: %s", f.Verdict, f.Area, f.Check, f.Detail)}
		if f.Mend != "" {
			lines = append(lines, fmt.Sprintf("%22s-> %s", "", f.Mend))
		}
		if err := cli.Print(s.Shell, f, lines...); err != nil {
			return err
		}
	}
	warnings := cli.Count(counts[doctor.Warning], "warning")
	if failures := counts[doctor.Failure]; failures > 0 {
		return fmt.Errorf("%s and %s; mend them as shown, and run this again", cli.Count(failures, "failure"), warnings)
	}
	s.Notef("No failure, and %s.", warnings)
	return nil
}

// question gives a patient what its agent says, and lets go of that again.
func (s Commands) question(ctx context.Context, p *doctor.Patient) error {
	return s.WithConsole(ctx, func(ctx context.Context, console ta.Console) (err error) {
		if member.IsNode(p.Dir) {
			if p.Nodes, err = wire.ClusterStatus.Call(ctx, console, wire.Nothing{}); err != nil {
				return err
			}
		}
		if p.State, err = doctor.Ask(ctx, console); err == nil && member.IsNode(p.Dir) {
			// The leader has told of its own disk.
			p.State.Free, err = store.FreeIn(p.Dir)
			p.State.Crowded = p.State.Free < p.Headroom
		}
		return err
	})
}
