package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/common/resolver"
	"go.temporal.io/server/schema"
	v12 "go.temporal.io/server/schema/postgresql/v12"
)

// The databases have the same names as their schemas' folders.
const (
	mainStore       = "temporal"
	visibilityStore = "visibility"
	databaseUser    = "temporal"
)

func database(port int, name string) *config.SQL {
	return &config.SQL{
		PluginName: postgresql.PluginName, DatabaseName: name, User: databaseUser,
		ConnectAddr: loopback(port), ConnectProtocol: "tcp", MaxConns: 10, MaxIdleConns: 10,
	}
}

// postgres is a cluster of the run's own.
type postgres struct {
	process
	port int
}

// createPostgres starts a new cluster, whose name and port are set.
func (r *rig) createPostgres(ctx context.Context, p *postgres, bin string) error {
	initdb, err := exec.LookPath(filepath.Join(bin, "initdb"))
	if err == nil {
		initdb, err = filepath.Abs(initdb)
	}
	if err != nil {
		return fmt.Errorf("%w; name the folder of Postgres's programs with -postgres-bin", err)
	}
	data := filepath.Join(r.dir, p.name)
	owner, err := makeDataDir(data)
	if err != nil {
		return err
	}
	setup := process{name: "initdb", dir: r.dir, account: owner, args: []string{initdb, "-D", data, "-U", databaseUser, "-A", "trust", "-E", "UTF8", "--no-sync"}}
	if err := setup.start(); err != nil {
		return err
	}
	if err := setup.wait(ctx); err != nil {
		return err
	}
	p.dir, p.account = r.dir, owner
	p.args = []string{filepath.Join(filepath.Dir(initdb), "postgres"), "-D", data, "-h", localhost, "-p", strconv.Itoa(p.port), "-k", ""}
	return r.startPostgres(ctx, p)
}

// startPostgres returns once the cluster has recovered and takes connections.
func (r *rig) startPostgres(ctx context.Context, p *postgres) error {
	if err := p.start(); err != nil {
		return err
	}
	return r.until(ctx, "reach "+p.name, func(context.Context) error {
		return administer(p.port, "postgres", func(db sqlplugin.AdminDB) error { return db.Exec("SELECT 1") })
	})
}

// killPostgres kills every process of a cluster.
func (r *rig) killPostgres(ctx context.Context, p *postgres) (restart func() error, err error) {
	return func() error { return r.startPostgres(ctx, p) }, p.killWithChildren(ctx)
}

// setUpTemporalPostgres starts a new cluster with Temporal's schema.
func (r *rig) setUpTemporalPostgres(ctx context.Context, bin string, port int) error {
	r.postgres = postgres{process{name: "postgres"}, port}
	if err := r.createPostgres(ctx, &r.postgres, bin); err != nil {
		return err
	}
	for name, version := range map[string]string{mainStore: v12.Version, visibilityStore: v12.VisibilityVersion} {
		if err := administer(port, "postgres", func(db sqlplugin.AdminDB) error { return db.CreateDatabase(name) }); err != nil {
			return fmt.Errorf("create the database %s: %w", name, err)
		}
		if err := administer(port, name, func(db sqlplugin.AdminDB) error { return installSchema(db, name, version) }); err != nil {
			return fmt.Errorf("the schema of %s: %w", name, err)
		}
	}
	return nil
}

// makeDataDir creates the data directory. Postgres refuses to run as root, so under root it returns another user to run as.
func makeDataDir(path string) (*account, error) {
	if err := os.Mkdir(path, 0o700); err != nil || os.Geteuid() != 0 {
		return nil, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, badUID := strconv.Atoi(nobody.Uid)
	gid, badGID := strconv.Atoi(nobody.Gid)
	if err := errors.Join(badUID, badGID); err != nil {
		return nil, err
	}
	return &account{uid, gid}, errors.Join(os.Chown(path, uid, gid), os.Chmod(filepath.Dir(path), 0o711))
}

func administer(port int, name string, do func(sqlplugin.AdminDB) error) error {
	db, err := sql.NewSQLAdminDB(sqlplugin.DbKindUnknown, database(port, name), resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	return errors.Join(do(db), db.Close())
}

func installSchema(db sqlplugin.AdminDB, name, version string) error {
	statements, err := fs.ReadFile(schema.Assets(), "postgresql/v12/"+name+"/schema.sql")
	if err != nil {
		return err
	}
	return errors.Join(db.Exec(string(statements)), db.CreateSchemaVersionTables(), db.UpdateSchemaVersion(name, version, version))
}
