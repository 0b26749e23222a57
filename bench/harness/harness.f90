! What a Fortran driver needs of harness.c.
module harness
  use iso_c_binding
  implicit none
  interface
    type(c_ptr) function guarded(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function

    real(c_float) function rnd_float() bind(c)
      import
    end function

    integer(c_int) function side_of(n) bind(c)
      import
      integer(c_size_t), value :: n
    end function
  end interface
contains
  ! Random numbers that end at an unreadable page and count towards the hash.
  function matrix(rows, columns)
    integer, intent(in) :: rows, columns
    real(8), pointer :: matrix(:, :)
    integer :: i, j
    call c_f_pointer(guarded(8_c_size_t * rows * columns), matrix, [rows, columns])
    do j = 1, columns
      do i = 1, rows
        matrix(i, j) = rnd_float()
      end do
    end do
  end function
end module
