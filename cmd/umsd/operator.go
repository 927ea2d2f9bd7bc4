package main

import (
	"context"
	"net/http"

	"example.org/ums/cmd/umsd/internal/cockpit"
	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/gateways/web/operator"
	"example.org/ums/ta/wire"
)

// addCockpit serves the operator's view.
func (p *premises) addCockpit(pages *http.ServeMux, site wire.Site) {
	p.cockpit = cockpit.New(cockpit.Server{
		Agent: p.agent, Dir: p.dir, Site: site, Log: p.log, Condition: p.condition, Patient: p.asPatient, InternetMail: p.internetMail,
	})
	pages.Handle(operator.Prefix, p.cockpit)
}

func (p *premises) condition() (c operator.Condition) {
	if p.service != nil {
		c.Version, c.Trouble = p.service.version, p.service.monitor.Ready()
	}
	if p.term != nil {
		c.Nodes = p.term.Nodes()
	}
	return c
}

func (p *premises) internetMail() int64 {
	if p.service == nil {
		return 0
	}
	return int64(p.service.book.Count("mail received"))
}

// asPatient goes by the settings that were last read, with this node's own ports.
func (p *premises) asPatient(ctx context.Context) (doctor.Patient, error) {
	settings := p.settings
	if p.service != nil {
		p.service.reloading.Lock()
		settings = p.service.applied
		p.service.reloading.Unlock()
	}
	return settings.patient(p.dir, func(patient *doctor.Patient) (err error) {
		patient.Nodes = p.condition().Nodes
		patient.State, err = doctor.Ask(ctx, p.agent.Console())
		return err
	})
}
