package mesh_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/mesh/meshtest"
)

var system = mesh.Login{User: meshtest.StockSystemUser, Password: meshtest.StockSystemPassword}

func attach(t *testing.T, e mesh.External) (*mesh.Mesh, error) {
	m, err := mesh.Open(t.Context(), mesh.Config{Domain: meshtest.Domain, Secret: keys.NewSecret(), Name: "node:4643", External: &e})
	if err == nil {
		t.Cleanup(m.Close)
	}
	return m, err
}

func TestAStockClusterServes(t *testing.T) {
	t.Parallel()
	urls := meshtest.StartStock(t, nil).URLs()
	var m *mesh.Mesh
	check.Eventually(t, "it is found fit", func() bool {
		m, _ = attach(t, mesh.External{URLs: urls, Login: mesh.Login{User: meshtest.StockUser, Password: meshtest.StockPassword}, System: system})
		return m != nil
	})
	meshtest.Await(t, m)
	check.OK(t, m.Balance(t.Context()))
	check.OK(t, m.Dismiss(t.Context(), "node:4643"))
}

func TestAnUnfitClusterIsRefused(t *testing.T) {
	t.Parallel()
	// Each is a fault of one server, or of the login.
	urls := meshtest.StartStock(t, func(number int, file string) string {
		return strings.Replace(file, map[int]string{1: "sync_interval: always"}[number], "", 1)
	}).URLs()
	small := meshtest.StartStock(t, func(_ int, file string) string { return strings.Replace(file, "max_payload: 2MB", "", 1) }).URLs()
	for want, e := range map[string]mesh.External{
		"nats_syncs_always = true":        {URLs: urls},
		"stock1 confirms writes before":   {URLs: urls[:1], System: system, SyncsAlways: true},
		"Authorization Violation":         {URLs: urls, Login: mesh.Login{User: meshtest.StockUser, Password: "guess"}, SyncsAlways: true},
		"offers this login no JetStream":  {URLs: urls, Login: system, SyncsAlways: true},
		"this login is in the system acc": {URLs: urls, System: mesh.Login{User: meshtest.StockUser, Password: meshtest.StockPassword}},
		"set `max_payload: 2MB`":          {URLs: small, SyncsAlways: true},
	} {
		// A busy server may answer too late to be judged.
		check.Eventually(t, "a refusal says "+want, func() bool {
			_, err := attach(t, e)
			return err != nil && strings.Contains(err.Error(), want)
		})
	}
}
