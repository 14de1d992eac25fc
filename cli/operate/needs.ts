export type Scope = 'everywhere' | 'readable' | 'served' | 'reported' | 'vela' | 'own';

/**
 * What each part must be allowed, by scope and then by `group:resources`. These are the rules of the chart's
 * roles.yaml, which explains the scopes, and a test keeps the two equal.
 */
export const NEEDS: Record<string, Partial<Record<Scope, Record<string, string>>>> = {
  'watch-bridge': {
    everywhere: {
      'apiextensions.k8s.io:customresourcedefinitions': 'list watch',
      'apps.kubeblocks.io:componentdefinitions sidecardefinitions': 'list watch',
      'parameters.kubeblocks.io:parametersdefinitions paramconfigrenderers': 'list watch',
      'sluice.dev:velaaddons': 'list watch',
      'cluster.open-cluster-management.io:managedclusters': 'list watch',
    },
    readable: {
      ':configmaps secrets services pods': 'list watch',
      'apps:deployments': 'list watch',
      'apps.kubeblocks.io:clusters components servicedescriptors': 'list watch',
      'parameters.kubeblocks.io:componentparameters parameters': 'list watch',
      'workloads.kubeblocks.io:instancesets': 'list watch',
      'core.oam.dev:applications componentdefinitions traitdefinitions policydefinitions workflowstepdefinitions':
        'list watch',
    },
    own: {
      'coordination.k8s.io:leases': 'get list watch create update',
    },
  },
  parameters: {
    everywhere: {
      'apps.kubeblocks.io:componentdefinitions sidecardefinitions': 'get',
      'parameters.kubeblocks.io:parametersdefinitions paramconfigrenderers': 'get list patch',
      'parameters.kubeblocks.io:parametersdefinitions/status paramconfigrenderers/status': 'patch',
    },
    readable: {
      ':configmaps secrets': 'get',
      ':services pods': 'get list',
      'apps.kubeblocks.io:clusters components servicedescriptors': 'get list',
      'apps:deployments': 'get list',
    },
    served: {
      ':configmaps': 'list create patch delete',
      'apps.kubeblocks.io:clusters components': 'patch',
      'parameters.kubeblocks.io:componentparameters': 'get list create update patch delete',
      'parameters.kubeblocks.io:parameters': 'get list patch delete',
      'parameters.kubeblocks.io:componentparameters/status parameters/status': 'patch',
      'parameters.kubeblocks.io:componentparameters/finalizers': 'update',
      'workloads.kubeblocks.io:instancesets': 'get',
      'operations.kubeblocks.io:opsrequests': 'get',
    },
    reported: {
      ':events': 'get create',
    },
    own: {
      'coordination.k8s.io:leases': 'get list create patch',
    },
  },
  sidecar: {
    everywhere: {
      'apps.kubeblocks.io:componentdefinitions sidecardefinitions': 'get',
      'parameters.kubeblocks.io:parametersdefinitions paramconfigrenderers': 'get list',
    },
    readable: {
      ':configmaps secrets': 'get',
      ':services pods': 'get list',
      'apps.kubeblocks.io:clusters components servicedescriptors': 'get list',
    },
    served: {
      ':configmaps': 'create patch delete',
      'parameters.kubeblocks.io:componentparameters': 'get',
      'workloads.kubeblocks.io:instancesets': 'get',
    },
    reported: {
      ':events': 'get create',
    },
  },
  rollout: {
    everywhere: {
      'apps.kubeblocks.io:componentdefinitions': 'get',
      'parameters.kubeblocks.io:parametersdefinitions paramconfigrenderers': 'get list',
    },
    readable: {
      'apps:deployments': 'get list',
    },
    served: {
      ':configmaps': 'get list patch',
      ':pods': 'list patch',
      'apps.kubeblocks.io:clusters components': 'get',
      'workloads.kubeblocks.io:instancesets': 'get patch',
    },
    reported: {
      ':events': 'get create',
    },
  },
  addon: {
    everywhere: {
      'sluice.dev:velaaddons': 'get create patch',
      'sluice.dev:velaaddons/status': 'patch',
      'core.oam.dev:applications': 'list',
      'core.oam.dev:workflows': 'get',
      'cluster.open-cluster-management.io:managedclusters': 'list',
      'apps:deployments': 'get list',
    },
    readable: {
      ':configmaps secrets': 'get',
    },
    vela: {
      ':configmaps secrets': 'list create update delete',
      'core.oam.dev:applications componentdefinitions traitdefinitions policydefinitions workflowstepdefinitions':
        'get list create update delete',
      'core.oam.dev:applications/finalizers': 'update',
    },
    reported: {
      ':events': 'get create',
    },
  },
};
