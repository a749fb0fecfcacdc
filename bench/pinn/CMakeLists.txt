add_custom_target(bench-pinn
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/heat_table.py --program $<TARGET_FILE:equipde>
  DEPENDS equipde equipde_models
  USES_TERMINAL
)
